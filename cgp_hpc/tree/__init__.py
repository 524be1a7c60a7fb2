"""The tree GP engine: arrays in, programs and fronts out."""
