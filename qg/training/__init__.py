"""Training. `loop.py` is the loop itself, and `run.py` puts a model and data into it."""
