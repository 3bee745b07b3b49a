import random

import pytest

from agentlife import Agent


@pytest.fixture
def cached(home, clock, write):
    write(
        "topics/a.md", "".join(f"- Crate {n} holds item{n}.\n" for n in range(600)) + "- Hides a zeppelin.\n"
    )

    def ask(query):
        with Agent.open(home, now=clock) as agent:
            return [(hit.text, hit.score) for hit in agent.recall(query, k=3)]

    before = ask("crate item7")
    (file,) = Agent.open(home).home.cache_folder.rglob("terms.npz")
    return ask, before, file


def test_a_sound_cache_is_used_and_not_written_again(cached):
    ask, before, file = cached
    written = file.stat().st_mtime_ns
    assert ask("crate item7") == before
    assert file.stat().st_mtime_ns == written


def test_a_cut_or_damaged_cache_changes_no_answer(cached):
    ask, before, file = cached
    sound, rng = file.read_bytes(), random.Random(1)
    flipped = [
        sound[:at] + bytes([sound[at] ^ 0x55]) + sound[at + 1 :] for at in rng.sample(range(len(sound)), 15)
    ]
    for damaged in (b"", b"junk", sound[: len(sound) // 2], *flipped):
        file.write_bytes(damaged)
        assert ask("crate item7") == before


def test_a_stale_cache_follows_files_and_word_lists(cached, write):
    ask, _, _ = cached
    write("lang/en/search.toml", 'forms = ["zeppelin blimp"]\nstop_words = "crate"\n')
    assert [text for text, _ in ask("blimp crate")] == ["Hides a zeppelin."]
    write("topics/a.md", "- Sold the zeppelin.\n")
    assert [text for text, _ in ask("zeppelin")] == ["Sold the zeppelin."]


def test_a_purged_word_leaves_the_cache_for_good(cached, home, clock, write):
    _, _, file = cached
    assert b"zeppelin" in file.read_bytes()
    with Agent.open(home, now=clock) as running:
        assert running.recall("zeppelin")
        with Agent.open(home, now=clock) as agent:
            agent.forget("zeppelin", purge=True)
            assert agent.recall("item7")
        write("topics/b.md", "".join(f"- Shelf {n}.\n" for n in range(600)))
        assert running.recall("shelf")
    assert b"zeppelin" not in file.read_bytes()
