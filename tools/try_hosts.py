"""Run the real Codex and Gemini CLI with agentlife installed, and check what they were sent and what was logged.

    npm install --prefix DIR @openai/codex @google/gemini-cli
    python tools/try_hosts.py DIR

Each gets an empty environment, a throwaway home and a scripted model on loopback. For Linux and macOS.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CODEX_SETTINGS = """\
model = "scripted"
model_provider = "loopback"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false}

[model_providers.loopback]
name = "loopback"
wire_api = "responses"
base_url = "URL"
"""
GEMINI_SETTINGS = """{
  // Nothing leaves this machine.
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}}
}
"""
COMMANDS = ["echo fine", "echo Error: broken; exit 3"]
FACT, SECRET = {"text": "Plays the oboe."}, {"text": "Reacts to latex."}
# The calls in each answer of the model. An answer with none is a reply, which ends a conversation.
SCRIPTS = {
    "codex": [
        [("exec_command", {"cmd": command}) for command in COMMANDS],
        [("mcp__agentlife.remember", FACT)],
        [],
        [("exec_command", {"cmd": "echo latex"})],
        [("mcp__agentlife.remember", SECRET)],
    ],
    "gemini": [
        [("run_shell_command", {"command": command}) for command in COMMANDS],
        [("invoke_agent", {"agent_name": "generalist", "prompt": "errand"})],
        [("run_shell_command", {"command": "echo errand"})],
        [("complete_task", {"result": {"response": "errand"}})],
        [("mcp_agentlife_remember", FACT)],
        [],
        [("run_shell_command", {"command": "echo latex"}), ("mcp_agentlife_remember", SECRET)],
    ],
}
# Codex's flag stands in for a person who trusts the hooks in /hooks.
OPTIONS = {
    "codex": ["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"],
    "gemini": ["--model", "gemini-2.5-flash", "--yolo", "--prompt"],
}


def codex_events(calls, number):
    items = []
    for at, (name, arguments) in enumerate(calls):
        namespace, _, name = name.rpartition(".")
        call = {"call_id": f"c{number}-{at}", "name": name, "arguments": json.dumps(arguments)}
        items.append({"type": "function_call", "namespace": namespace or None, **call})
    reply = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "好的"}]}
    done = [{"type": "response.output_item.done", "item": item} for item in items or [reply]]
    return [*done, {"type": "response.completed", "response": {"id": "r"}}]


def gemini_events(calls, _number):
    parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in calls]
    content = {"role": "model", "parts": parts or [{"text": "好的"}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


def start_model(host, requests):
    script, events = iter(SCRIPTS[host]), codex_events if host == "codex" else gemini_events

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response_only(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events(next(script, []), len(requests)):
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def try_host(host, program, user):
    requests, home = [], user / "家 home"
    url = start_model(host, requests)
    settings = user / (".codex/config.toml" if host == "codex" else ".gemini/settings.json")
    before = CODEX_SETTINGS.replace("URL", url) if host == "codex" else GEMINI_SETTINGS
    for folder in (settings.parent, home, user / "work"):
        folder.mkdir()
    settings.write_text(before)
    (home / "AGENT.md").write_text("You are Mira.\n")
    (home / "core.md").write_text("- Owns a green kayak.\n")
    environment = {
        "HOME": str(user),
        "PATH": f"{Path(shutil.which('node')).parent}:{os.defpath}",
        "XDG_STATE_HOME": str(user / "state"),
        "AGENTLIFE_EMBEDDINGS": "off",
        "GEMINI_API_KEY": "none",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }

    def run(*words):
        done = subprocess.run(
            words, env=environment, cwd=user / "work", input="", capture_output=True, text=True, timeout=120
        )
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout.strip()

    def kept(pattern):
        return "".join(path.read_text("utf-8") for path in home.glob(pattern))

    run(sys.executable, "-m", "agentlife", "install", "--host", host, "--home", home)
    run(program, *OPTIONS[host], "I moved to Suzhou. 你好")
    first, log = requests[0], kept("log/*")
    run(program, *OPTIONS[host], "<private>I react to latex.</private>")
    run(sys.executable, "-m", "agentlife", "uninstall", "--host", host, "--home", home)
    run(program, *OPTIONS[host], "Nobody listens.")
    checks = {
        "the persona is sent once": first.count("You are Mira.") == 1,
        "the block is sent": "green kayak" in first,
        "the exchange is logged": "user: I moved to Suzhou. 你好" in log and "assistant: 好的" in log,
        "both commands are logged": "ok: echo fine" in log and f"failed: {COMMANDS[1]} → Error" in log,
        "the server's tool works": FACT["text"] in kept("inbox.md") and "_remember" in log,
        "the next conversation knows": "Suzhou" in requests[-2],
        "a private turn has its tool calls": SECRET["text"] in requests[-2],
        "nothing else is kept": not any(word in kept("**/*.md") for word in ("errand", "latex", "Nobody")),
        "uninstall gives the settings back": settings.read_text() == before and "Mira" not in requests[-1],
    }
    print(host, run(program, "--version"))
    for name, holds in checks.items():
        print(f"  {'ok    ' if holds else 'FAILED'} {name}")
    return all(checks.values())


if __name__ == "__main__":
    results = []
    for host in SCRIPTS:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as user:
            results.append(
                try_host(host, Path(sys.argv[1], "node_modules/.bin", host).absolute(), Path(user))
            )
    sys.exit(not all(results))
