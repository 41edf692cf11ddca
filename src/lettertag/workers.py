"""What each worker process needs, under any start method."""

import multiprocessing
import os
import signal
import threading


def _end_with_parent() -> None:
    """If it is killed, nothing else would tell a worker."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def follow_parent() -> None:
    """Make this process end with its parent, and leave it to the parent what Ctrl-C does."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
