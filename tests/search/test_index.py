import random
from datetime import UTC, datetime

import pytest
from msgspec.structs import astuple, replace

from agentlife.search.index import Index
from agentlife.search.query import Query
from agentlife.search.rows import postings
from agentlife.search.vectors.embeddings import Embeddings
from agentlife.store.records import Page, Record
from agentlife.text.language import Language

NOW = datetime(2026, 11, 3, tzinfo=UTC)
ENGLISH = Language("en")
WORDS = [
    "bicycle",
    "bike",
    "doctor",
    "physician",
    "river",
    "painting",
    "paintings",
    "painted",
    "allergy",
    "allergic",
    "cat",
    "I",
    "you",
    "Ann",
    "单车",
    "河流",
    "图书馆",
    "猫",
]
ASKED = [*WORDS, "paniting", "docter", "pet", "yesterday", "when", "Bo"]
PATHS = ["core.md", "topics/river.md", "topics/b.md", "log/2026-11-01.md", "log/2026-11-02.md"]


def sentence(rng, words):
    chosen = rng.choices(words, k=rng.randint(1, 5)) + [f"w{rng.randrange(300)}"] * rng.randint(0, 1)
    return " ".join(chosen) + rng.choice(".?")


def invent(rng, path):
    # Only some words at a time, so that others leave the home altogether.
    record = Record(f"{rng.random()}", "memory", sentence(rng, rng.sample(WORDS, 3)), path=path)
    if path.startswith("log"):
        day, speaker = path[4:14], rng.choice(["user", "Ann", "Bo"])
        time = f"{day}T10:{rng.randrange(12):02}+00:00"
        return replace(
            record, kind=rng.choice(["turn"] * 8 + ["dream", "action"]), day=day, time=time, speaker=speaker
        )
    return replace(record, context=rng.choice(["", "", "doctor"]), project=rng.choice(["", "", "p"]))


def edit(rng, pages):
    path = rng.choice(PATHS)
    records = list(pages[path].records) if path in pages else []
    at = rng.randint(0, len(records))
    match rng.randrange(7):
        case 0:
            return {name: page for name, page in pages.items() if name != path}
        case 1:
            del records[at : at + 3]
        case 2:
            rng.shuffle(records)
        case 3:
            records[at : at + 1] = [invent(rng, path), *records[:1]]
        case _:
            records += [invent(rng, path) for _ in range(rng.choice([1, 2, 30]))]
    records = [replace(record, line=line) for line, record in enumerate(records, 1)]
    return pages | {path: Page(path, f"{rng.random()}", records)}


def answers(index, query):
    return [
        (m.record, m.score, [round(value, 5) for value in astuple(m.overlap)], m.why)
        for m in index.search(query)
    ]


@pytest.mark.parametrize("seed", range(4))
def test_an_index_updated_edit_by_edit_answers_as_a_fresh_one(seed, tmp_path, tiny_model, monkeypatch):
    monkeypatch.setattr(postings, "_SMALL_TAIL", 200)
    monkeypatch.setattr("agentlife.search.index._WORTH_SAVING", 1)
    monkeypatch.setattr("agentlife.search.index._MOST_DEAD_ROWS", 150)
    rng, pages, found = random.Random(seed), {}, 0
    model = Embeddings(str(tiny_model)) if seed == 0 else None
    index = Index(tmp_path, ENGLISH, model)
    assert index.warm() == bool(model)
    for _ in range(60):
        pages = edit(rng, pages)
        if rng.random() < 0.15:
            index.save()
        if rng.random() < 0.15:
            index = Index(tmp_path, ENGLISH, model)
        index.update(pages)
        fresh = Index(tmp_path / "none", ENGLISH, model)
        fresh.update(dict(reversed(pages.items())))
        for _ in range(3):
            query = Query(sentence(rng, ASKED), NOW, project=rng.choice([None, "", "p"]))
            expected = answers(fresh, query)
            assert answers(index, query) == expected
            found += len(expected)
    assert found > 500
