"""A study: its file, its grid of runs, and what one run does."""
