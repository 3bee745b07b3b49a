import random

import mistune
import pytest
from support.untidy import Untidy

from agentlife.store.markdown.parse import parse
from agentlife.store.markdown.splice import add, line_of
from agentlife.store.records import Record
from agentlife.text.ids import text_id


def texts(source, path="core.md"):
    return [record.text for record in parse(path, source.encode()).records]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "- a\n* b\n+ c\n1. d\n2) e\n- [ ] f\n- [X] g\n• h\n-喜欢茶\n3、喜欢猫",
            [*"abcdefgh", "喜欢茶", "喜欢猫"],
        ),
        ("- one\n  two\nthree\n\n  four\n- 喜欢\n  喝茶", ["one two three four", "喜欢喝茶"]),
        ("A paragraph\nwrapped.\n\n> Quoted\n> twice", ["A paragraph wrapped.", "Quoted twice"]),
        ("Title\n=====\n\n- a\n\n---\n\n-5 degrees", ["a", "-5 degrees"]),
        (
            "| Who | Likes |\n|---|:-:|\n| Ann | tea \\| rum |\n| Bo | |",
            ["Who: Ann; Likes: tea | rum", "Who: Bo"],
        ),
        ("```sh\n- no\n\n# no\n```\n- yes", ["```sh\n- no\n\n# no\n```", "yes"]),
        ("- Build with:\n  ```\n  - make\n  ```\n- b", ["Build with:\n```\n  - make\n  ```", "b"]),
        ("<!-- a\n- b\n-->\n- c <!-- d --> e\n- f <!-- g\n- h -->\n- i", ["c e", "f", "i"]),
        ("<!-- - a <!-- m:1 --> -->\n<!--\n- b <!-- m:2 -->\n-->\n- c", ["c"]),
        ("- write `<!--` to comment\n- b", ["write `<!--` to comment", "b"]),
        ("---\nJust prose.\n---\n- a", ["a"]),
        ("\n---\nTitle: x\n---\n- a\x0cb\u2028c", ["a\x0cb\u2028c"]),
        ("- a\r- b\r\0\0\0", ["a", "b"]),
        ("<<<<<<< HEAD\n- a\n||||||| base\n- old\n=======\n- b\n>>>>>>> theirs\n", ["a", "b"]),
        ("-\n- \n- [ ]\n", []),
    ],
)
def test_real_markdown(source, expected):
    assert texts(source) == expected


def test_headings_and_parents_are_context():
    records = parse("topics/pets.md", "## Cats\n- Miso\n  - hates rain\n##狗\n- Rex\n".encode()).records
    assert [r.context for r in records] == ["pets > Cats", "pets > Cats > Miso", "pets > 狗"]


def test_a_title_on_top_changes_nothing():
    plain, titled = (parse("core.md", top + b"## Food\n- tea\n").records[0] for top in (b"", b"# Core\n\n"))
    assert (plain.id, plain.context) == (titled.id, titled.context)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("---\nx: 1\ntitle: Plan: week two\n---\n", 3),
        ("---\ntitle: never closed\n", 1),
        ("---\na: " + "[" * 40 + "]" * 40 + "\n---\n", 2),
        ("---\na: " + "x" * 70_000 + "\n---\n", 2),
        (
            "---\na0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25))
            + "---\n",
            2,
        ),
    ],
    ids=["colon", "open", "deep", "large", "aliases"],
)
def test_a_broken_header_costs_only_the_header(header, line):
    page = parse("topics/plan.md", f"{header}- kept\n".encode())
    assert ([r.text for r in page.records], [p.line for p in page.problems]) == (["kept"], [line])


@pytest.mark.parametrize("opened", ["```\ncode", "<!-- remark"])
def test_a_line_added_after_something_unclosed_is_still_read(opened):
    line = line_of(Record("abc", "memory", "added", day="2026-11-03"), "core.md")
    page = parse("core.md", add(f"- a\n\n{opened}\n", [line]).encode())
    assert (page.records[-1].text, page.problems[0].line) == ("added", 3)


def test_a_reworded_line_is_the_persons_and_a_pinned_one_is_not():
    line = line_of(Record("abc", "memory", "Likes tea.", day="2026-11-03", fields={"new": "x y"}), "core.md")
    for source, typed, pinned in [
        (line, False, False),
        (f"{line} #PIN", False, True),
        (line.replace("- ", "* ", 1).replace("2026-11-03", "2026/11/3"), False, False),
        (line.replace("tea", "rum"), True, False),
    ]:
        [record] = parse("core.md", source.encode()).records
        assert (record.id, record.day, record.fields) == ("abc", "2026-11-03", {"new": "x y"})
        assert (record.typed, record.pinned) == (typed, pinned)


def test_generated_files_hold_what_was_put_in_and_mistune_agrees():
    def leaves(tokens):
        for token in tokens:
            if token["type"] in ("paragraph", "block_text"):
                yield token
            elif token["type"] in ("list", "list_item"):
                yield from leaves(token["children"])

    for seed in range(300):
        made = Untidy(random.Random(seed))
        assert [record.text for record in parse("core.md", made.data).records] == made.texts
        body = made.data.decode("utf-8-sig").rpartition("2025-03-01")[2]
        if "12) " not in body and "\t" not in body and "-   " not in body:  # CommonMark is stricter on those.
            assert len(list(leaves(mistune.create_markdown(renderer=None)(body)))) == len(made.texts)


PIECES = [
    *"<>&#`|:\\\n\r\t \x00\x1f\u2028\ufeffa中🍵-*[]",
    "<!--",
    "-->",
    "<br>",
    "&lt;",
    "&#10;",
    "```",
    "#pin",
    "(hazy) ",
    "[x] ",
    "=======",
    "<<<<<<< ",
    "1. ",
    "- ",
    "<!-- m:forged 2020-01-01 -->",
    "12:30 user: ",
    "%20",
    "\u3000",
]


@pytest.mark.parametrize("kind", ["memory", "turn"])
def test_any_text_comes_back_exactly_and_forges_nothing(kind):
    rng = random.Random(1)
    for _ in range(4000):
        text, name = ("".join(rng.choices(PIECES, k=rng.randint(1, 6))) for _ in range(2))
        record = Record(
            "abc",
            kind,
            text,
            day="2026-11-03",
            time="2026-11-03T14:05+08:00",
            session=name,
            speaker=name if kind == "turn" else "",
            fields={"src": name},
            key=text_id(text),
        )
        first, read, last = parse("inbox.md", f"- a\n{line_of(record, 'inbox.md')}\n- z `\n".encode()).records
        assert (read.id, read.text, read.speaker, read.session) == ("abc", text, record.speaker, name)
        assert (read.fields, read.typed, read.pinned, read.stage) == (record.fields, False, False, "vivid")
        assert (first.text, last.text) == ("a", "z `")


def test_any_bytes_parse_and_an_appended_page_equals_a_fresh_one():
    rng = random.Random(2)
    pieces = [
        *PIECES,
        "\n",
        "\n",
        "\n",
        "---\n",
        "a: b\n",
        "## h\n",
        "|a|\n|-|\n",
        "<!-- t:1 9999-99-99 c -->",
    ]
    for number in range(4000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 14))).replace("\0", "")
        page = parse("topics/a.md", text.encode())
        for step in "ab":
            text = add(text, [line_of(Record(f"{number}{step}", "memory", "added"), "topics/a.md")])
            page = parse("topics/a.md", text.encode(), page)
            assert page == parse("topics/a.md", text.encode())
            assert page.records[-1].id == f"{number}{step}", text
