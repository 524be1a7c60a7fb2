"""A results folder: results.h5, and a journal of what was committed since that file was built."""

RESULTS, JOURNAL = "results.h5", "journal.bin"
