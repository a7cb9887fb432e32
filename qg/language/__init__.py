"""What qg knows about particular languages. Everything else works on any."""
