"""Text to token ids and back, with character offsets. `tokenizer.py` is the place to start."""
