"""A results folder: results.h5, and journals of what was committed since that file was built.

The contract:
- A commit counts once its fsync has returned. No crash, and no other job, can lose it after that.
- A run is whole or absent, and every reader sees the same runs, each once.
- Damage costs only the runs that it touches. It is reported, and the damaged file is kept.
- Reading needs no plug-in, and runs nothing that is stored.
"""

import os

Folder = str | os.PathLike[str]
RESULTS, JOURNAL, KEPT = "results.h5", "journal.bin", "damaged"
