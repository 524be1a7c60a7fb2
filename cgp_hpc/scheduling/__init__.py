"""Which runs go next, what a worker does with them, and progress."""
