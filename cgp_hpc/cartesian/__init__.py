"""The Cartesian GP engine: arrays in, programs and a trace out."""
