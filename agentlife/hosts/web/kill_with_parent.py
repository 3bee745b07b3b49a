"""On Windows, making a child and all that it starts end with this process, however that ends.

Closing a terminal or ending a scheduled task leaves no time to clean up. So it takes a job object.
"""

from __future__ import annotations

import ctypes
import sys

_SET_QUOTA_AND_TERMINATE = 0x101
_EXTENDED_LIMITS = 9
_KILL_ON_CLOSE = 0x2000


def kill_with_parent(pid: int) -> None:
    if sys.platform == "win32":
        system = ctypes.windll.kernel32  # Handles fit into an int, also in a 64-bit process.
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))()
        limits[4] = _KILL_ON_CLOSE  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION's LimitFlags.
        job = system.CreateJobObjectW(None, None)  # Left open: the system closes it when this process ends.
        system.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        child = system.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid)
        system.AssignProcessToJobObject(job, child)
        system.CloseHandle(child)
