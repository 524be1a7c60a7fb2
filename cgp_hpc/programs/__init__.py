"""Node functions, finished programs, and their evaluation."""
