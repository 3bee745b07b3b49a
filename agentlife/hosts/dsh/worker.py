"""The long-lived process that the plugin starts. It ends when its input closes, so it cannot outlive DSH."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from agentlife import Agent, AgentlifeError
from agentlife.hosts.dsh.channel import Channel, Message
from agentlife.hosts.dsh.events import Queue
from agentlife.hosts.dsh.requests import Requests, dsh_host
from agentlife.hosts.dsh_install import layout
from agentlife.hosts.long_lived import LongLivedAgent
from agentlife.hosts.process import release_memory, tune
from agentlife.hosts.ticker import INTERVAL, Ticker

QUIET_SECONDS = 1
"""Background work waits for a pause this long, so that turns in quick succession do not wait for it."""
LEAVING_SECONDS = 30
IN_ORDER = {"prompt", "confirm", "failure", "private", "drain"}
"""These run one after the other. Every other request gets a thread, and may take long."""


class Worker:
    def __init__(self, channel: Channel, agent: Agent) -> None:
        self._channel = channel
        self._long_lived = LongLivedAgent(agent)
        self._queue = Queue(self._report)
        self._requests = Requests(self._queue)
        self._ticker = Ticker(self._tick, self._report)
        self._copied_for: object = None
        self._last_turn = 0.0
        self._ticking = threading.Lock()

    @property
    def _agent(self) -> Agent:
        return self._long_lived.agent

    def serve(self) -> None:
        self._channel.send(method="hello")
        with ThreadPoolExecutor(1) as in_order:
            threading.Thread(target=self._start, daemon=True).start()
            for request in self._channel.requests():
                if request.method == "ping":
                    self._channel.send(id=request.id, result=True)
                elif request.method == "begin":
                    self._answer(request)  # It waits for nothing, and a thread would cost as much again.
                elif request.method in IN_ORDER:
                    self._last_turn = time.monotonic()
                    in_order.submit(self._answer, request)
                    if request.method == "drain":
                        self._ticker.nudge()
                else:
                    threading.Thread(target=self._answer, args=[request], daemon=True).start()
            threading.Timer(LEAVING_SECONDS, os._exit, [1]).start()
        self._leave(self._agent)

    def _leave(self, agent: Agent) -> None:
        self._ticker.stop()
        self._queue.drain(agent)
        # A moment for a delivery under way to finish, unless the tick waits for a DSH that is gone.
        self._ticking.acquire(timeout=0 if self._channel.is_waiting else 1)
        agent.close()
        with agent.home.exclusive():
            os._exit(0)  # Between two changes, and without waiting for threads that wait for DSH.

    def _start(self) -> None:
        try:
            self._queue.drain(self._agent)
            self._agent.prompt("hello 你好")  # A preview: it loads all that a turn needs, and writes nothing.
        except Exception as error:
            self._report(error)
        self._agent.watch()
        gc.freeze()  # Or each full collection would walk the whole home, in the middle of some turn.
        self._channel.send(method="ready")
        self._last_turn = time.monotonic()
        self._ticker.start()

    def _tick(self) -> None:
        latest = time.monotonic() + INTERVAL
        while (pause := min(self._last_turn + QUIET_SECONDS, latest) - time.monotonic()) > 0:
            time.sleep(pause)
        agent = self._agent
        self._queue.drain(agent, retry=True)
        with self._ticking:
            agent.tick()
        release_memory()
        # After an upgrade of the package or a change of language, DSH's next start has the new files.
        if self._copied_for is not agent.home.language and layout.words_file().exists():
            from agentlife.hosts.dsh_install.installer import copy_files  # noqa: PLC0415  It loads ruamel.

            self._copied_for = agent.home.language
            copy_files(agent.home.language)

    def _report(self, error: Exception) -> None:
        self._channel.send(method="fault", params={"cause": self._long_lived.describe(error)})

    def _answer(self, request: Message) -> None:
        try:
            result = self._requests.answer(self._agent, request)
            if request.id is not None:
                self._channel.send(id=request.id, result=result)
        except Exception as error:  # One bad request must not end the worker.
            if request.id is not None:
                self._channel.send(id=request.id, error=self._long_lived.describe(error))
            if request.id is None or not isinstance(error, AgentlifeError):
                self._report(error)


def main() -> None:
    # Ctrl-C in a terminal reaches the worker too, but DSH still has its last exchange to hand over.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune()
    # The pipes get descriptors of their own, so that no library or child process reads or prints into them.
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        # The worker also starts without its home, to name the fault and to be there when the drive is back.
        agent = Agent.open(host=dsh_host(channel), create=False)
        agent.home.create()
    except AgentlifeError as error:
        sys.exit(str(error))
    Worker(channel, agent).serve()


if __name__ == "__main__":
    main()
