"""How long others are waited for."""

import os
import threading
import time

# Seconds of silence after which a job cannot go on, and ends. The other limits follow from it.
PATIENCE = float(os.environ.get("CGP_PATIENCE", 60))
SILENCE = PATIENCE / 3  # after which a worker's tasks go to others
HEARTBEAT = SILENCE / 5
GRACE = 4.0  # for workers to answer a halt or a farewell
_LONGEST_TICK = 1.0

_lock = threading.Lock()
_awake, _last_read = 0.0, time.monotonic()


def now() -> float:
    """Seconds for which this process has been listening.

    A job that was suspended as a whole must not take that for the silence of its ranks.
    """
    global _awake, _last_read
    with _lock:
        before, _last_read = _last_read, time.monotonic()
        _awake += min(_last_read - before, _LONGEST_TICK)
        return _awake
