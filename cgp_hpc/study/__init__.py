"""A study: its file, its grid of runs, and what names each run."""
