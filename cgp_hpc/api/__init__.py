"""A study from start to end. The commands only parse, print and exit."""
