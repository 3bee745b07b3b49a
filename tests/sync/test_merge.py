import json
import random

import pytest

from agentlife.store.markdown.parse import parse
from agentlife.sync.merging.files import merge_files
from agentlife.text.ids import checksum, text_id


def line(text, name, *, marker="", fields="", written=None):
    return (
        f"- {marker}{text} <!-- m:{name} 2026-11-03T14:05+08:00 {fields}c:{checksum(written or text)} -->\n"
    )


def stone(word, names, count=1, fields=""):
    return f"- {word} <!-- m:{word}{count} 2026-11-04T09:00+08:00 of:{names} n:{count} {fields}-->\n"


def merged(*sides):
    files = [{"inbox.md": side} if isinstance(side, str) else side or {} for side in sides]
    encoded = [
        {p: text if isinstance(text, bytes) else text.encode() for p, text in s.items()} for s in files
    ]
    return {path: data.decode(errors="replace") for path, data in merge_files(*encoded).items()}


def either_way(base, one, other):
    result = merged(base, one, other)
    assert merged(base, other, one) == result
    return result


TEA, OBOE = line("Likes green tea", "aa"), line("Plays oboe", "bb")
FADED = line("Likes tea", "aa", marker="(hazy) ")
EDITED = line("Likes black tea", "aa", written="Likes green tea")


@pytest.mark.parametrize(
    ("base", "one", "other", "expected"),
    [
        (TEA + OBOE, OBOE, TEA + "- Plays horn\n", "- Plays horn\n"),
        (TEA, FADED, EDITED, EDITED),
        (None, FADED, EDITED, EDITED),
        (None, FADED, TEA, FADED),
        (TEA + OBOE, OBOE, FADED + OBOE, OBOE),
        (TEA + OBOE, OBOE, EDITED + OBOE, EDITED + OBOE),
        (TEA, FADED, said := line("Likes green tea", "aa", fields="seen:2026-12-01 "), said),
        (TEA, EDITED, TEA.replace(" <!--", " #pin <!--"), EDITED.replace(" <!--", " #pin <!--")),
        (
            "## A\n\n- a\n",
            "## A\n\n- a\n\n## B\n\n- b\n",
            "## A\n\n- a\n- c\n",
            "## A\n\n- a\n- c\n\n## B\n\n- b\n",
        ),
        ("- a\n", "- a\n  - under a\n", "- a\n- b\n", "- a\n  - under a\n- b\n"),
        ("- a\n- b\n", "\ufeff- b\r\n- a", "- a\n- b\n- c\n", "\ufeff- b\r\n- c\r\n- a"),
        ("## A\n- a\n## B\n- b\n", "## B\n- b\n", "## A\n- a\n- c\n## B\n- b\n", "## A\n- c\n## B\n- b\n"),
    ],
)
def test_one_file(base, one, other, expected):
    assert either_way(base, one, other) == {"inbox.md": expected}


def test_an_edit_follows_its_line_to_another_file():
    moved = {"inbox.md": OBOE, "topics/food.md": "# Food\r\n\r\n" + TEA.replace("\n", "\r\n")}
    result = either_way(TEA + OBOE, moved, EDITED + OBOE)
    assert result == {"inbox.md": OBOE, "topics/food.md": "# Food\r\n\r\n" + EDITED.replace("\n", "\r\n")}


def test_a_deletion_follows_its_line_and_a_deleted_file_keeps_only_what_is_new():
    assert either_way(TEA + OBOE, {"inbox.md": OBOE, "topics/a.md": TEA}, OBOE)["topics/a.md"] == ""
    assert either_way("# Title\n" + TEA, None, "# Title\n" + FADED) == {}
    assert either_way("# Title\n" + TEA, None, "# Title\n" + TEA + OBOE) == {"inbox.md": "# Title\n" + OBOE}


def test_a_tombstone_beats_an_edit_which_is_set_aside():
    result = either_way(TEA, {"inbox.md": "", "archive/tombstones.md": stone("forgotten", "aa")}, EDITED)
    assert result["inbox.md"] == ""
    assert [text for path, text in result.items() if path.startswith("archive/conflicts/")] == [EDITED]


def test_a_tombstone_reaches_the_same_fact_learned_earlier_elsewhere_but_not_one_said_anew():
    forgot = {"archive/tombstones.md": stone("forgotten", f"zz,{text_id('Plays oboe')}")}
    assert merged(None, forgot, OBOE)["inbox.md"] == ""
    assert merged(None, forgot, anew := OBOE.replace("11-03", "11-05"))["inbox.md"] == anew


def test_a_restore_beats_the_forgetting_that_it_came_after():
    forgot = {"inbox.md": "", "archive/tombstones.md": stone("forgotten", "aa")}
    restored = {
        "inbox.md": TEA,
        "archive/tombstones.md": stone("forgotten", "aa") + stone("restored", "aa", 2),
    }
    assert merged(TEA, forgot, restored)["inbox.md"] == TEA


def test_logs_interleave_by_time():
    one, two, three = (f"- 09:0{n} user: hi <!-- t:t{n} 2026-11-03T09:0{n}:00+08:00 -->\n" for n in (1, 2, 3))
    path, title = "log/2026-11-03.md", "# 2026-11-03\n\n"
    assert either_way(None, {path: title + one + three}, {path: title + two}) == {
        path: title + one + two + three
    }


def test_of_two_entries_for_one_day_the_fuller_stands():
    path = "diary/2026-11-03.md"
    short = line("A quiet day.", "d0", fields="from:t1 ") + line("That was all.", "d1", fields="from:t1 ")
    full = line("A busy day.", "d0", fields="from:t1,t2 ")
    result = either_way(None, {path: short + "- my own note\n"}, {path: full})
    assert result.pop(path) == full + "- my own note\n"
    assert "A quiet day." in result.popitem()[1]


def test_what_the_agent_wrote_in_a_conversation_stays_beside_the_fuller_entry():
    path = "diary/2026-11-03.md"
    own, full = (
        line("I liked today.", "a0", fields="by:agent "),
        line("A busy day.", "d0", fields="from:t1,t2 "),
    )
    assert own in either_way(None, {path: own + line("Quiet.", "d0", fields="from:t1 ")}, {path: full})[path]


def test_a_goal_merges_by_field():
    goal = "- [ ] Ask about the exam <!-- m:g1 2026-11-03 {} c:" + checksum("Ask about the exam") + " -->\n"
    sides = goal.format("n:1"), goal.format("n:1").replace("[ ]", "[x]"), goal.format("n:2 due:2026-12-01")
    [record] = parse("goals.md", merged(*({"goals.md": side} for side in sides))["goals.md"].encode()).records
    assert (record.done, record.fields, record.typed) == (True, {"n": "2", "due": "2026-12-01"}, False)


def test_settings_and_headers_merge_by_key():
    base = "# mine\nprompt:\n  budget: 1\n"
    sides = base, base + "language: zh\n", "# mine\nprompt:\n  budget: 2\n  more: 3\n"
    assert merged(*({"config.yaml": side} for side in sides)) == {
        "config.yaml": "# mine\nprompt:\n  budget: 2\n  more: 3\nlanguage: zh\n"
    }
    with_tabs = ("prompt:\n\tbudget: 1\n", "prompt:\n\tbudget: 1\nlanguage: zh\n", "prompt:\n\tbudget: 2\n")
    assert merged(*({"config.yaml": side} for side in with_tabs)) == {
        "config.yaml": "prompt:\n\tbudget: 2\nlanguage: zh\n"
    }
    headers = (f"---\n{keys}---\n- a\n" for keys in ("title: A\n", "title: B\n", "title: A\nfade: true\n"))
    assert merged(*headers)["inbox.md"] == "---\ntitle: B\nfade: true\n---\n- a\n"


@pytest.mark.parametrize(
    ("path", "base", "ours", "theirs"),
    [
        ("config.yaml", "language: en\n", "language: zh\n", "language: fr\n"),
        ("config.yaml", "", "life: {a: b}\n", "life:\n  c: d\n"),
        ("state.json", "{}", '{"mood": 1}', "{broken"),
        ("books/a.pdf", b"\x00\xff", b"\x00\x01", b"\x00\x02"),
        ("core.md", "- a\n", "- b\n", "- 茶\n".encode("gbk")),
    ],
)
def test_what_cannot_be_merged_is_set_aside(path, base, ours, theirs):
    result = merge_files(*({path: v if isinstance(v, bytes) else v.encode()} for v in (base, ours, theirs)))
    assert result.pop(path) in (ours, ours.encode() if isinstance(ours, str) else None)
    [(aside, data)] = result.items()
    assert aside.startswith("archive/conflicts/") and data == (
        theirs if isinstance(theirs, bytes) else theirs.encode()
    )


def test_state_merges_by_field():
    early, late = ({"at": f"2026-11-03T{hour}:00:00+08:00"} for hour in (10, 12))
    base = {"mood": 60, "closeness": 10, "energy": 90, "history": []}
    one = early | {"mood": 20, "closeness": 30, "energy": 50, "history": [early], "mine": 1}
    other = late | {"mood": 80, "closeness": 12, "energy": 90, "history": [late]}
    result = either_way(*({"state.json": json.dumps(side)} for side in (base, one, other)))
    expected = {"mood": 80, "closeness": 30, "energy": 50, "history": [early, late], "mine": 1}
    assert json.loads(result["state.json"]) == late | expected


PARTS = [
    "- item {n}\n",
    "* 条目 {n}\n",
    "  - nested {n}\n",
    "\nParagraph {n}\nwrapped.\n\n",
    "\n## Part {n}\n\n",
    "### Sub {n}\n",
    "\n<!-- note {n}\n\n- not an item -->\n",
    "\n```\ncode {n}\n\n# no heading\n```\n\n",
    "\n",
    "\n| a | b{n} |\n|---|---|\n| {n} | x |\n\n",
    "- stamped {n} <!-- m:s{n} 2026-11-03 -->\n",
    "\n***\n",
]


def test_half_an_emoji_in_the_state_stops_no_merge():
    merged = merge_files({}, {"state.json": rb'{"note": "\ud83d"}'}, {"state.json": b'{"mood": 1}'})
    assert json.loads(merged["state.json"]) == {"note": "\ud83d", "mood": 1}


def test_deep_nesting_stops_no_merge():
    deep = b"".join(b"  " * depth + b"- step\n" for depth in range(1100))
    sides = [
        {"topics/deep.md": deep + b"- %d\n" % n, "state.json": b'{"a":' * 900 + b"%d" % n + b"}" * 900}
        for n in (1, 2)
    ]
    merged = merge_files({}, *sides)
    assert merged["topics/deep.md"] == deep + b"- 1\n- 2\n" and sides[1]["state.json"] in merged.values()


def test_random_files_keep_their_bytes_and_both_sides_lines():
    dice, numbers = random.Random(7), iter(range(10**9))

    def varied(parts):
        parts = [part for part in parts if dice.random() > 0.15]
        for _ in range(dice.randrange(5)):
            parts.insert(dice.randint(0, len(parts)), dice.choice(PARTS).format(n=next(numbers)))
        return parts

    def ids(text):
        return {record.id for record in parse("inbox.md", text.encode()).records}

    for _ in range(200):
        start = varied(varied(varied([])))
        base, one, other = ("".join(parts) for parts in (start, varied(start), varied(start)))
        if dice.random() < 0.3:
            one = "\ufeff" + one.replace("\n", "\r\n").rstrip()
        assert (
            merged(base, one, base) == merged(base, base, one) == merged(None, one, one) == {"inbox.md": one}
        )
        result = merged(base, one, other)["inbox.md"]
        assert ids(result) == (ids(one) & ids(other)) | ((ids(one) | ids(other)) - ids(base)), (
            base,
            one,
            other,
        )
        union = merged(None, one, other)["inbox.md"]
        assert ids(union) == ids(one) | ids(other), (one, other)
        assert merged(None, union, other) == {"inbox.md": union}, (one, other)
