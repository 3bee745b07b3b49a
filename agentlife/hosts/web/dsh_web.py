"""Keeps `dsh web` running, and knows its login link, which is new after every start."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from agentlife import AgentlifeError
from agentlife.hosting import dsh_folder
from agentlife.hosts.web.access import LOOPBACK
from agentlife.hosts.web.kill_with_parent import kill_with_parent

_LINK = re.compile(rf"dsh web: (http://{re.escape(LOOPBACK)}:\d+/[\w?=&%./-]*)")
_LONGEST_PAUSE = 60
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def find_dsh() -> str:
    if not (found := shutil.which("dsh") or shutil.which("dsh", path=Path(sys.executable).parent)):
        raise AgentlifeError("serve.no_dsh")
    return found


class DshWeb:
    def __init__(self, port: int, report: Callable[[Exception], None]) -> None:
        self.link = ""
        self._command = [find_dsh(), "web", "--no-open", "--host", LOOPBACK, "--port", str(port)]
        self._report = report
        self._stopped = threading.Event()
        self._starting = threading.Lock()
        self._process: subprocess.Popen[str] | None = None

    def __enter__(self) -> DshWeb:
        threading.Thread(target=self._keep_running, name="dsh-web", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._stopped.set()
        if not (process := self._process) or process.poll() is not None:
            return
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()

    def _keep_running(self) -> None:
        pause = 1
        while True:
            try:
                cause = self._run()
            except OSError as error:
                cause = str(error)
            pause, self.link = 1 if self.link else min(_LONGEST_PAUSE, pause * 2), ""
            if self._stopped.wait(pause):
                return
            self._report(AgentlifeError("serve.dsh_ended", cause=cause))

    def _run(self) -> str:
        """Run `dsh web` until it ends, and return the last line that it printed."""
        with self._starting:
            if self._stopped.is_set():
                return ""
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=os.environ | {"DSH_HOME": str(dsh_folder())},
                encoding="utf-8",
                errors="replace",
                creationflags=_NO_WINDOW,
            )
            kill_with_parent(self._process.pid)
        said = ""
        with self._process as process:
            for line in process.stdout or ():
                if found := _LINK.match(line):
                    self.link = found[1]
                elif "token=" not in line:
                    said = line.strip() or said
        return said or str(process.returncode)
