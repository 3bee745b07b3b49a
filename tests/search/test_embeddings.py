import json
import os
import shutil
import subprocess
import threading
import time
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from agentlife import Agent

COMMIT = "a" * 40
DEFAULT = "minishlab/potion-multilingual-128M"


@pytest.fixture
def notes(write, monkeypatch):
    monkeypatch.delenv("AGENTLIFE_EMBEDDINGS")
    write("core.md", "- Rides a bicycle.\n- Sees a doctor.\n- 住在河流旁边\n")


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    """A mirror on loopback with one model, named someone/tiny or as the default is. It gives the paths asked for.

    Like the real ones it says that the weights are on Xet, which it cannot serve.
    """
    asked = []
    files = {file.name: file.read_bytes() for file in tiny_model.iterdir()}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            name = path.rpartition("/")[2]
            asked.append(path)
            if "/tree/" in path:
                listed = [
                    {"type": "file", "path": n, "size": len(data), "oid": sha1(data).hexdigest()}
                    for n, data in files.items()
                ]
            else:
                siblings = [{"rfilename": n, "size": len(data)} for n, data in files.items()]
                listed = {"id": "someone/tiny", "sha": COMMIT, "siblings": siblings}
            body = json.dumps(listed).encode() if path.startswith("/api/") else files.get(name, b"")
            self.send_response(
                200 if ("someone/tiny" in path or DEFAULT in path) and "xet" not in path else 403
            )
            if name.endswith(".safetensors"):
                self.send_header("X-Xet-Hash", "b" * 64)
                self.send_header("X-Xet-Refresh-Route", f"{os.environ['HF_ENDPOINT']}/api/xet-read-token")
            for header in (
                ("Content-Length", len(body)),
                ("X-Repo-Commit", COMMIT),
                ("ETag", sha1(body).hexdigest()),
            ):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.delenv("HF_HUB_DISABLE_XET", raising=False)
        yield asked
        server.shutdown()


@pytest.fixture
def cache(home):
    """The machine's whole cache folder, which holds the converted models."""
    return Agent.open(home, create=False).home.cache_folder.parents[1]


@pytest.fixture
def run(command, home):
    def run(*words):
        return subprocess.run([*command, *words, "--home", home], capture_output=True, encoding="utf-8")

    return run


def test_meaning_is_searched_once_the_model_is_ready(notes, tiny_model, home, monkeypatch):
    monkeypatch.setenv("AGENTLIFE_EMBEDDINGS", str(tiny_model))
    with Agent.open(home) as agent:
        assert agent.status()["search"]["state"] == "loading"
        assert agent.recall("physician") == []
        assert agent.warm()
        assert agent.status()["search"]["mode"] == "hybrid"
        for query, text in (
            ("physician", "Sees a doctor."),
            ("单车", "Rides a bicycle."),
            ("stream", "住在河流旁边"),
        ):
            assert [(hit.text, hit.why) for hit in agent.recall(query)] == [(text, f"close meaning: {query}")]
        assert agent.recall("walnut") == []
        agent.remember("Has a violet door.")
        assert [hit.text for hit in agent.recall("purple")] == ["Has a violet door."]


def test_a_fetched_model_is_chosen_and_outlives_the_cache(cache, notes, hub, run, home):
    assert "is ready" in run("model", "someone/tiny").stdout
    assert "someone/tiny" in (home / "config.yaml").read_text("utf-8")
    answer = run("recall", "physician", "--json").stdout
    assert json.loads(answer)[0]["text"] == "Sees a doctor."
    shutil.rmtree(cache)
    assert run("recall", "physician", "--json").stdout == answer


def test_a_model_that_cannot_be_fetched_stops_nothing_and_names_the_ways_out(notes, hub, run, home):
    refused = run("model", "someone/else")
    assert refused.returncode == 1
    assert "the mirror in HF_ENDPOINT" in refused.stderr and "agentlife model FOLDER" in refused.stderr
    assert not (home / "config.yaml").exists()


def test_set_up_in_a_script_states_the_size_and_asks_the_hub_nothing(notes, hub, run):
    set_up = run("init")
    assert set_up.returncode == 0 and f"(531 MB) with: agentlife model {DEFAULT}" in set_up.stderr
    assert hub == [] and json.loads(run("model", "--json").stdout)["state"] == "missing"


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("words", "typed", "state"),
    [
        (["init"], "\n" * 8, "missing"),
        (["init"], "\n" * 7 + "y\n", "ready"),
        (["model", DEFAULT], "n\n", "missing"),
    ],
)
def test_a_download_needs_a_yes_on_a_terminal(notes, hub, run, command, home, words, typed, state):
    ours, theirs = os.openpty()
    os.write(ours, typed.encode())
    subprocess.run(
        [*command, *words, "--home", home], stdin=theirs, stdout=theirs, stderr=theirs, timeout=120
    )
    os.write(theirs, b"THE END")
    shown = b""
    while b"THE END" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert b"(531 MB)? (y/n)" in shown and bool(hub) == (state == "ready")
    assert json.loads(run("model", "--json").stdout)["state"] == state


def test_a_download_that_lacks_its_tokenizer_is_taken_up_again(cache, notes, hub, run, tmp_path):
    run("model", "someone/tiny")
    next((tmp_path / "hub").rglob("tokenizer.json")).unlink()
    shutil.rmtree(cache)
    assert "is ready" in run("model", "someone/tiny").stdout


def test_a_folder_that_is_missing_or_holds_no_model_is_named(notes, cli, tmp_path, home, monkeypatch):
    assert "There is no folder" in cli("model", tmp_path / "nowhere").stderr
    (tmp_path / "empty").mkdir()
    monkeypatch.setenv("AGENTLIFE_EMBEDDINGS", str(tmp_path / "empty"))
    with Agent.open(home) as agent:
        assert not agent.warm()
        assert "cannot be used" in agent.status()["search"]["message"]
        assert agent.recall("doctor")


def test_the_model_can_be_turned_off(notes, cli, home):
    assert "is off" in cli("model", "off").stdout
    with Agent.open(home) as agent:
        assert not agent.warm()


def eventually(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.mark.parametrize("words", [["hook"], ["prompt", "physician"], ["status"]])
def test_the_conversion_outlives_a_short_command(cache, notes, tiny_model, command, home, monkeypatch, words):
    monkeypatch.setenv("AGENTLIFE_EMBEDDINGS", str(tiny_model))
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Which physician?"}
    subprocess.run([*command, *words, "--home", home], input=json.dumps(event).encode(), capture_output=True)
    eventually(lambda: list(cache.rglob("floor.npy")))


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
def test_a_killed_converter_is_explained_and_can_be_tried_again(
    cache, notes, tiny_model, run, tmp_path, monkeypatch
):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    monkeypatch.setenv("AGENTLIFE_EMBEDDINGS", str(folder))
    (tokenizer := folder / "tokenizer.json").unlink()
    os.mkfifo(tokenizer)  # The converter waits here.

    def search():
        return json.loads(run("status", "--json").stdout)["search"]

    def converters():
        return [p for p in psutil.process_iter(["cmdline"]) if str(folder) in (p.info["cmdline"] or [])]

    search()
    try:
        eventually(lambda: list(cache.rglob("unfinished.txt")))
        assert search()["state"] == "loading" and len(converters()) == 1
    finally:
        for converter in converters():
            converter.kill()
    eventually(lambda: search()["state"] == "failed")
    assert "lack of memory" in search()["message"] and not converters()
    tokenizer.unlink()
    shutil.copy(tiny_model / "tokenizer.json", tokenizer)
    assert "is ready" in run("model", folder).stdout
