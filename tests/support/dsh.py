"""Starts the real `dsh` against the mock model, with the plugin installed as a user installs it."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
import uuid
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path

import psutil
from support.mock_model import MockModel

SUPPORT = Path(__file__).parent
NEW_DSH = shutil.which("dsh", path=Path(sys.executable).parent)
OLD_DSH = os.environ.get("DSH_OLD_BIN")
PATIENT_MS = 60_000
"""A turn's wait for the worker in tests that are not about waiting, so that load cannot fail them."""


def plugin_folder():
    """Return where `install` puts the plugin on this test's machine."""
    return Path(os.environ["DSH_HOME"], "plugins", "agentlife")


def local_file(name):
    """Return a file or folder through which the plugin and its worker talk."""
    return plugin_folder() / "local" / name


def wait_for(check, what, timeout=90):
    """Poll until `check` returns something truthy, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.02)
    return value


class DshModel(MockModel):
    """Keeps each conversation's replies apart from the others', and from background calls."""

    def __init__(self):
        super().__init__(default=self._pick)
        self.replies = defaultdict(deque)
        self.background = "ok"

    def _pick(self, request):
        if not request.tools:
            return self.background
        waiting = self.replies[request.headers["x-deepseek-harness-session-id"]]
        return waiting.popleft() if waiting else "ok"

    def steps(self, session=None):
        """The requests of one conversation's turns, or of all."""
        steps = [request for request in self.requests if request.tools]
        return [step for step in steps if session in (None, step.headers["x-deepseek-harness-session-id"])]


class Sandbox:
    """A throwaway user: DSH's folder, a workspace, and model and search pointed at the mock."""

    def __init__(self, root, model, dsh=NEW_DSH, python=sys.executable):
        self.root, self.model, self.dsh, self.python = root, model, dsh, str(python)
        self.dsh_home = root / "用户 dsh"
        self.home = self.dsh_home / "agentlife"
        self.plugin = self.dsh_home / "plugins" / "agentlife"
        self.workspace = root / "workspace"
        self.bridge = root / "bridge"
        for folder in (self.dsh_home, self.workspace, self.bridge):
            folder.mkdir(parents=True)
        for name in ("bridge.mjs", "web_stopgap.cjs"):
            shutil.copy(SUPPORT / name, root)
        # Built from nothing, so that no real key, proxy or home directory reaches DSH.
        self.env = {
            **{name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "TEMP") if name in os.environ},
            **dict.fromkeys(
                ("HOME", "USERPROFILE", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(root)
            ),
            "AGENTLIFE_EMBEDDINGS": "off",
            "DSH_HOME": str(self.dsh_home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "mock-key",
            "DEEPSEEK_BASE_URL": model.url,
            "DEEPSEEK_SEARCH_BASE_URL": f"{model.url}/search",
            "LANG": "en_US.UTF-8",
        }

    def agentlife(self, *arguments, check=True, stdin=""):
        command = [self.python, "-P", "-m", "agentlife", *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.workspace, input=stdin, capture_output=True, encoding="utf-8"
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text, "utf-8")

    def read(self, pattern):
        """The text of all files of the home that match."""
        return "".join(path.read_text("utf-8") for path in sorted(self.home.glob(pattern)))

    def faults(self):
        path = self.plugin / "local" / "failures.json"
        try:
            return json.loads(path.read_bytes())
        except (FileNotFoundError, PermissionError):  # The second on Windows, while it is being replaced.
            return []


class Dsh:
    """One `dsh` process, until the end of a `with`. `patches` are added on top of the user's own."""

    def __init__(self, box, arguments, patches=(), wait_ms=PATIENT_MS, python=None):
        self.box = box
        self.lines = []
        bridge = {"id": "bridge", "name": str(box.root / "bridge.mjs"), "config": {"dir": str(box.bridge)}}
        patches = [{"insert": [bridge]}, *patches]
        if wait_ms:
            patches.append({"id": "agentlife", "config": {"python": python or box.python, "waitMs": wait_ms}})
        (box.root / "test.patch.yml").write_text(json.dumps(patches))
        profile, *rest = arguments
        with (box.root / "stderr.log").open("w") as stderr:
            self.process = subprocess.Popen(
                [box.dsh, "--profile", profile, "--patch", box.root / "test.patch.yml", *rest],
                cwd=box.workspace,
                env=box.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                encoding="utf-8",
            )
        threading.Thread(target=self._read, daemon=True).start()
        try:
            self._connect()
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _read(self):
        with self.process.stdout as stdout:
            for line in stdout:
                self.lines.append(json.loads(line) if line.startswith("{") else line)

    @property
    def stderr(self):
        return (self.box.root / "stderr.log").read_text("utf-8")

    def worker(self):
        """The worker's process, if one runs. On Windows a launcher with the same command line is its parent."""
        for child in reversed(psutil.Process(self.process.pid).children(recursive=True)):
            try:
                if "agentlife.hosts.dsh.worker" in child.cmdline():
                    return child
            except psutil.Error:
                continue
        return None

    def wait_for(self, check, what):
        """Like the plain `wait_for`, but fails at once if DSH has exited."""

        def guarded():
            value = check()
            if not value and self.process.poll() is not None:
                raise RuntimeError(f"dsh exited with {self.process.returncode}:\n{self.stderr}")
            return value

        return wait_for(guarded, what)

    def _submit(self, body, session="s1"):
        job = self.box.bridge / uuid.uuid4().hex
        agent = f"const agent = ctx.agents.get({json.dumps(session)})"
        job.write_text(f"export default async (ctx) => {{\n{agent}\n{body}\n}}", "utf-8")
        return job.rename(job.with_suffix(".mjs"))

    def js(self, body, session="s1"):
        """Run an async function body inside DSH, with `ctx` and the session's `agent`."""
        job = self._submit(body, session)
        self.wait_for(job.with_suffix(".json").exists, "the bridge")
        outcome = json.loads(job.with_suffix(".json").read_bytes())
        if "error" in outcome:
            raise RuntimeError(outcome["error"])
        return outcome.get("result")

    def command(self, line, session="s1"):
        """Run a slash command in a live session and return its result."""
        run = f"ctx.commands.execute(agent, {json.dumps(line)}, [], AbortSignal.timeout(90000))"
        return self.js(f"return (await {run}).result", session)

    def kill(self):
        """DSH alone, which on Windows is a grandchild of the `dsh` command."""
        with suppress(psutil.NoSuchProcess):
            started = psutil.Process(self.process.pid)
            family = [started, *started.children(recursive=True)]
            next((one for one in family if one.name().startswith("deepseek")), started).kill()

    def close(self):
        """Let DSH flush its session logs and dispose of its plugins."""
        if os.name != "nt":
            self.process.terminate()
        elif self.process.poll() is None:  # No signal does that there, but DSH's own handler does.
            self._submit("process.emit('SIGTERM')")
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.kill()
            self.process.wait()
        self.process.stdin.close()
        for job in self.box.bridge.glob("*.mjs"):
            job.unlink()  # Or the next DSH in this sandbox would run it again.


class SdkDsh(Dsh):
    """`dsh --profile sdk`: one JSON-RPC message a line on standard input and output."""

    def __init__(self, box, **options):
        self._last_id = 0
        super().__init__(box, ["sdk"], **options)

    def _connect(self):
        self.work_in(self.box.workspace)

    def work_in(self, folder):
        """Conversations that begin from now on do so in this folder."""
        self.call("initialize", cwd=str(folder), provider="deepseek-official", model="deepseek-flash")

    def _frames(self):
        return [line for line in list(self.lines) if isinstance(line, dict)]

    def call(self, method, **params):
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        [response] = self.wait_for(
            lambda: [f for f in self._frames() if f.get("id") == request["id"]], method
        )
        if "error" in response:
            raise RuntimeError(f"{method}: {response['error']}")
        return response["result"]

    def events(self, kind, session="s1"):
        notices = [frame["params"] for frame in self._frames() if frame.get("method") == "session.event"]
        return [n["event"] for n in notices if n["sessionId"] == session and n["event"]["type"] == kind]

    def say(self, text, session="s1", replies=()):
        """Run a turn in which the model gives these replies, and return the turn's last request."""
        ended = len(self.events("turn/end", session))
        self.box.model.replies[session].extend(replies)
        self.call("session/prompt", sessionId=session, contentBlocks=[{"type": "text", "text": text}])
        [end, *_] = self.wait_for(lambda: self.events("turn/end", session)[ended:], "turn/end")
        assert end["data"]["reason"] == {"kind": "completed"}
        return self.box.model.steps(session)[-1]


class WebDsh(Dsh):
    """`dsh web` on a free loopback port. `url` is the login link that it prints."""

    def __init__(self, box, **options):
        # A row's `disabled` expression runs before that row's import; another row would be late.
        stopgap = json.dumps(str(box.root / "web_stopgap.cjs"))
        load = f"process.getBuiltinModule('node:module').createRequire({stopgap})({stopgap})"
        patch = {"id": "workspace-controller", "disabled": {"__jsExpr": f"!{load}"}}
        super().__init__(box, ["web", "--no-open", "--host", "127.0.0.1", "--port", "0"], [patch], **options)

    def _connect(self):
        [line] = self.wait_for(
            lambda: [x for x in self.lines if str(x).startswith("dsh web: http")], "its URL"
        )
        self.url = line.split()[2]
        self.origin = self.url.partition("/?")[0]
