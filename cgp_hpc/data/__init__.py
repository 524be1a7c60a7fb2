"""Data sets, their folds, and the inputs that a learner sees."""
