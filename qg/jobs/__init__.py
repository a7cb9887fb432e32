"""A long run of `qg generate`: chunks, ranks, the journal, and what makes it the same run."""
