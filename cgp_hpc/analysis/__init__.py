"""What stored results mean: rankings, selections and comparisons."""
