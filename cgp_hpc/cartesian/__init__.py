"""The Cartesian GP engine: arrays in, programs and a trace out."""

# Goes up whenever the same seed would give another result. Stored runs record it.
ENGINE_VERSION = 1
