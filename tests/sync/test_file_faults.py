"""Faults that users of similar tools have met with their files. Those of cloud drives are in test_cloud.py."""

import os

import pytest
from filelock import FileLock
from support.machines import contents, read, texts

from agentlife import AgentlifeError

NOODLES = "Paid 18 yuan for noodles on 2 November (at the station)"


def test_a_broken_header_is_named_and_gets_no_second_one(agent, write):
    write("topics/plan.md", typed := "---\ntitle: Plan: week two\n---\n- Visit Oslo\n")
    agent.remember("Paint the shed", to="plan")
    assert read(agent, "topics/plan.md").startswith(typed) and read(agent, "topics/plan.md").count("---") == 2
    assert [(p.path, p.line) for p in agent.problems()] == [("topics/plan.md", 2)]
    assert agent.recall("Oslo")[0].text == "Visit Oslo"


def test_a_headers_comments_and_dates_stay(agent, write):
    write("core.md", typed := "---\n# keep short\nsince: 2025-03-01\n---\n- Visit Oslo\n")
    agent.pin("Oslo")
    assert read(agent, "core.md") == typed.replace("Oslo", "Oslo #pin")


def test_a_fade_in_a_file_with_bom_and_crlf_changes_one_line(agent, write, clock):
    agent.remember(NOODLES, to="food")
    line = read(agent, "topics/food.md").splitlines()[-1]
    write("topics/food.md", f"\ufeff- Likes plums\r\n{line}\r\n- Owns a wok\r\n")
    clock.advance(days=40)
    agent.tick()
    first, second, third, end = read(agent, "topics/food.md").split("\r\n")
    assert (first, third, end) == ("\ufeff- Likes plums", "- Owns a wok", "") and second.startswith("- (")
    assert all(agent.recall(word) for word in ("plums", "noodles", "wok"))


def test_a_stale_copy_overwrites_no_edit(agent, write, monkeypatch):
    memory = agent.remember("Plays oboe")

    def acquire(*arguments, real=FileLock.acquire, **options):
        """The edit comes after the line has been read, and before it is written."""
        if "plums" not in read(agent, "inbox.md"):
            write("inbox.md", read(agent, "inbox.md") + "- likes plums\n")
        return real(*arguments, **options)

    monkeypatch.setattr(FileLock, "acquire", acquire)
    agent.pin(memory.id)
    assert "oboe #pin" in read(agent, "inbox.md") and "- likes plums\n" in read(agent, "inbox.md")


def test_an_editors_save_is_no_deletion(agent, home, write, clock):
    memory = agent.remember("Likes plums", to="food")
    text = read(agent, "topics/food.md")
    (home / "topics/food.md").rename(backup := home / "topics/food.md~")
    assert agent.recall("plums") == []
    agent.tick()
    write("topics/food.md", text + "- Owns a wok\n")
    assert [hit.id for hit in agent.recall("plums")] == [memory.id]
    backup.unlink()
    clock.advance(minutes=5)
    agent.tick()
    assert texts(agent) == ["Likes plums", "Owns a wok"] and agent.trash() == []


@pytest.mark.parametrize("refusals", [2, 1000])
def test_a_refused_rename_is_tried_again(agent, home, monkeypatch, refusals):
    agent.remember("Plays oboe")
    before, tries = contents(home), []

    def replace(source, target, real=os.replace):
        if target.name == "inbox.md" and not tries.append(source) and len(tries) <= refusals:
            raise PermissionError(13, "The file is in use")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    if refusals == 2:
        agent.pin("oboe")
        assert len(tries) == 3 and read(agent, "inbox.md").count("oboe #pin") == 1
    else:
        with pytest.raises(AgentlifeError, match="in use"):
            agent.pin("oboe")
        assert contents(home) == before
