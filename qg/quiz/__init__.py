"""From passages to a quiz, with one file for each stage. pipeline.py puts them in order."""
