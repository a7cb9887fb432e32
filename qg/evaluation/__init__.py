"""Scoring questions: the metrics, matching them to references, comparing systems, and people's ratings."""
