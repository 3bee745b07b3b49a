"""Settings for a process that is all agentlife's. A program that imports the package keeps its own."""

import atexit
import gc
import os
import platform


def tune() -> None:
    # The matrices are small, and starting the threads is a third of numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading a large home makes many objects and no garbage, and none is worth collecting at the end.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def release_memory() -> None:
    """Hand freed memory back to the system. glibc keeps it, which is a sixth more after a large cache is saved."""
    if platform.libc_ver()[0] == "glibc":
        import ctypes  # noqa: PLC0415 (short commands never need it)

        ctypes.CDLL(None).malloc_trim(0)
