"""Models put to work, with text in and text out: a writer of questions, and a judge of them."""
