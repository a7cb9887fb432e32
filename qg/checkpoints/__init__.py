"""Models on disk: downloading, converting to the one folder format, loading and saving."""
