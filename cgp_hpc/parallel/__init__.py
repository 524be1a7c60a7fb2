"""Ranks, local cores and signals. Nothing here knows what a study is."""
