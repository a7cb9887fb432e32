"""The page that shows one search: recording it, and drawing it."""
