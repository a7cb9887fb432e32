"""Beam search and sampling. They know token ids and a step function, and nothing of models or text."""
