"""Settings for a process that is all agentlife's. A program that imports the package keeps its own."""

import atexit
import gc
import os


def tune() -> None:
    # The matrices are small, and starting the threads is a third of numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading a large home makes many objects and no garbage, and none is worth collecting at the end.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
