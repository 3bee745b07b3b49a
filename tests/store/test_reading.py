def test_a_line_pasted_very_often_counts_once_and_is_forgotten_whole(agent, write):
    core = write("core.md", "- Owns a kayak.\n" * 20_000 + " " * 200_000 + "\n\nSings.\n")
    assert agent.prompt("hi").block.count("kayak") == 1
    agent.forget("kayak")
    assert "kayak" not in core.read_text()


def test_a_copied_and_reworded_line_is_a_memory_of_its_own(agent, home):
    kayak = agent.remember("Owns a kayak.")
    line = (home / "inbox.md").read_text()
    (home / "inbox.md").write_text(line.replace("kayak", "tent") + line + line.replace("kayak", "canoe"))
    assert len(agent.recall("owns")) == 3
    agent.forget("tent")
    assert [(m.text, m.id == kayak.id) for m in agent.memories()] == [
        ("Owns a kayak.", True),
        ("Owns a canoe.", False),
    ]


def test_a_tombstone_pasted_into_core_is_not_sent(agent, write):
    write("core.md", "- forgotten <!-- m:dd of:aa kind:tombstone -->\n")
    assert "forgotten" not in agent.prompt("forgotten?").block
