"""The three families. Each adds embeddings, positions and a head to the shared blocks."""
