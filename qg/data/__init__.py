"""Users' files as passages, passages as prompts, and prompts as training examples."""
