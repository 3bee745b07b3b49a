"""Who may see a home's page on this machine, and where it is being served."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from agentlife import AgentlifeError
from agentlife.hosting import JsonFile, make_private, read_file, state_folder, write_file

LOOPBACK = "127.0.0.1"
PORT = 8719


def address(port: int) -> str:
    return f"http://{LOOPBACK}:{port}/"


class Access:
    def __init__(self, home_state: Path) -> None:
        self._folder = state_folder() / "page"  # Not the home's, so that a bookmark outlives a move.
        self._lock = make_private(home_state) / "serve.lock"
        self._port = JsonFile(home_state / "port.json", int)

    def token(self) -> str:
        """Return the secret that signs a browser in. Deleting its file signs every browser out."""
        path = self._folder / "token"
        if not read_file(path):
            write_file(path, secrets.token_urlsafe(32).encode(), when=lambda: not read_file(path))
        return path.read_text()

    def is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self.token().encode())

    def new_ticket(self) -> str:
        """Return a token that works once, for a browser's command line, which every user of the machine can see."""
        write_file(self._folder / "ticket", (ticket := secrets.token_urlsafe(32)).encode())
        return ticket

    def redeem(self, given: str) -> bool:
        ticket = read_file(self._folder / "ticket")
        if not ticket or not secrets.compare_digest(given.encode(), ticket):
            return False
        (self._folder / "ticket").unlink(missing_ok=True)
        return True

    def served_on(self) -> int:
        """Return the port of the process that serves this home, or 0."""
        try:
            with FileLock(self._lock, blocking=False):
                return 0
        except TimeoutError:
            return self._port.read()

    @contextmanager
    def serving(self, port: int) -> Iterator[None]:
        lock = FileLock(self._lock)
        try:
            lock.acquire(timeout=1)  # `served_on` holds it for a moment.
        except TimeoutError as error:
            raise AgentlifeError("serve.running", address=address(self._port.read())) from error
        try:
            self._port.write(port)
            yield
        finally:
            lock.release()
