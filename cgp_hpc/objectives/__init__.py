"""Compiled losses. Each says how wrong an offspring is, and knows nothing of how it was bred."""
