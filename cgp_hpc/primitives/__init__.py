"""What every engine is built from: vectors of rows, node functions and random numbers."""
