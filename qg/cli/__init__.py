"""The commands. Each file parses, calls and prints, and imports torch only after its arguments have been accepted."""
