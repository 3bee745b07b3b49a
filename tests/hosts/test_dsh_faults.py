"""A worker that is killed, hung, slow or missing costs a turn's memory, and never DSH or an exchange."""

import json
import os

import psutil
import pytest
from filelock import FileLock
from support.dsh import DshModel, Sandbox, SdkDsh, wait_for
from support.mock_model import ToolCall


@pytest.fixture
def box(release, tmp_path):
    with DshModel() as model:
        box = Sandbox(tmp_path, model, release)
        box.agentlife("install")
        box.write("core.md", "- Owns a green kayak.\n")
        box.write("AGENT.md", "You are Mira.")
        yield box


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kinds(box):
    return {fault["kind"] for fault in box.faults()}


def remembers(dsh, session):
    """Turns until one gets its block. On a quiet machine that is the first."""
    return dsh.wait_for(lambda: "green kayak" in (text := dsh.say("hello", session).text) and text, "a block")


def test_a_killed_or_hung_worker_is_reported_and_replaced(box):
    with SdkDsh(box, wait_ms=None) as dsh:
        remembers(dsh, "before")
        (killed := dsh.worker()).kill()
        dsh.wait_for(lambda: "exited" in kinds(box), "the report")
        remembers(dsh, "after-kill")

        (hung := dsh.worker()).suspend()
        assert hung != killed
        request = dsh.say("said while it hung", "hang", [ToolCall("glob", {"pattern": "*"}), "noted"])
        assert "green kayak" not in request.text
        dsh.wait_for(lambda: "hung" in kinds(box) and is_gone(hung), "its end")
        remembers(dsh, "hang")
        assert box.read("log/*").count("said while it hung") == 1

        last = dsh.worker()
        dsh.kill()
        wait_for(lambda: is_gone(last), "the worker to follow DSH")
    report = box.agentlife("doctor", check=False)
    assert report.returncode == 1
    assert "stopped answering" in report.stdout


def test_exchanges_wait_for_a_missing_worker_and_a_slow_one_is_left_to_finish(box):
    with SdkDsh(box, python=str(box.root / "gone" / "python")) as dsh:
        assert "green kayak" not in dsh.say("I moved to Suzhou.", replies=["Noted!"]).text
        assert "not running" in dsh.command("/recall kayak")["text"]
    status = json.loads(box.agentlife("status", "--json").stdout)
    assert status["dsh"]["queued"] == 1
    assert "could not start" in str(status["problems"])

    # While another process holds the home, the worker's start drags on as it does on a huge home.
    [state] = (path for path in box.root.glob("**/agentlife/homes/*") if "cache" not in str(path).lower())
    with FileLock(state / "write.lock") as lock, SdkDsh(box, wait_ms=None) as dsh:
        dsh.wait_for(lambda: "You are Mira." in dsh.say("hello", os.urandom(4).hex()).system, "the persona")
        slow = dsh.worker()
        for _ in range(2):
            assert "green kayak" not in dsh.say("still there?", "later").text
        lock.release()
        assert "Suzhou" in remembers(dsh, "later")
        assert dsh.worker() == slow
    assert kinds(box) == {"missing", "late"}
    assert box.read("log/*").count("I moved to Suzhou.") == 1
    assert box.read("log/*").count("still there?") == 2
    assert not list(box.plugin.glob("local/queue/*"))


def test_exchanges_wait_for_a_home_whose_drive_is_away(box):
    box.home.rename(away := box.root / "away")
    with SdkDsh(box) as dsh:
        assert "green kayak" not in dsh.say("I moved to Suzhou.", replies=["Noted!"]).text
        assert "is not there now" in dsh.command("/recall kayak")["text"]
        assert not box.home.exists() and "is not there now" in str(box.faults())
        away.rename(box.home)
        remembers(dsh, "later")
        dsh.wait_for(lambda: "Suzhou" in box.read("inbox.md"), "the exchange that waited")
