"""The ways in which offspring come to differ from their parents."""
