"""Hands runs to MPI ranks or local cores, collects their results, and obeys signals."""
