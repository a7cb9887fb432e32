"""One file for each metric. None imports torch except BERTScore."""
