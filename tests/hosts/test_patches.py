"""DSH's patch list keeps every byte that is not the plugin's row."""

import json
import random

import pytest

from agentlife import AgentlifeError
from agentlife.hosts.dsh_install.patches import Patches, scalar

ROW = {"insert": [{"id": "agentlife", "config": {"python": "C:\\程序 files\\python.exe"}}]}
ENTRIES = [
    "- id: a\n  disabled: true",
    "- id: b  # why - not\n  config: { dir: !!js dshHomePath('x - y') }",
    "-\n  id: c\n  config:\n    persona: |\n      - 你好 🐳\n\n      # not a comment\n    more: 1",
    "- insert:\n    - id: d\n      name: ./d.mjs\n# a comment after",
    "- {id: e, disabled: !!js process.platform === 'win32'}",
    "- id: f\n  config:\n    empty:",
    "- id: g\n  config:\n    text: |\n      ends in a block",
]


def untidy_list(chance):
    entries = chance.sample(ENTRIES, chance.randint(0, 4))
    indent = chance.choice(["", "", "  "])
    body = "\n".join(indent + line for line in chance.choice(["\n", "\n\n"]).join(entries).split("\n"))
    if not entries:
        rows = [{"id": name} for name in "ab"[: chance.randint(0, 2)]]
        body = json.dumps(rows, indent=chance.choice([None, 2]))
    text = chance.choice(["", "# 我的设置\n", "---\n", "\n"]) + body
    text += chance.choice(["", "\n", "\n\n", "\n# end\n", "\n# end", "\n...\n"])
    text = text.replace("\n", chance.choice(["\n", "\r\n"]), chance.choice([-1, -1, 2]))
    return (chance.choice(["", "\ufeff"]) + text).encode()


def ids(patches):
    return [scalar(entry, "id") for entry in patches.entries] + [
        scalar(row, "id") for row, _ in patches.rows()
    ]


def remove_ours(patches):
    patches.remove_row(*next(pair for pair in patches.rows() if scalar(pair[0], "id") == "agentlife"))


def test_adding_and_removing_a_row_restores_every_byte(tmp_path):
    path, chance = tmp_path / "cordis.patch.yml", random.Random(1)
    for _ in range(100):
        path.write_bytes(original := untidy_list(chance))
        patches = Patches(path)
        before = ids(patches)
        patches.append(ROW)
        assert sorted(ids(patches)) == sorted([*before, "", "agentlife"]), original
        patches.save()
        patches = Patches(path)
        remove_ours(patches)
        patches.save()
        assert path.read_bytes() == original


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- insert:\n    - id: agentlife\n      name: x\n# keep\n- id: b\n", "# keep\n- id: b\n"),
        ("- insert:\n  - id: agentlife\n    name: x\n  - id: b\n", "- insert:\n  - id: b\n"),
        ("# keep\n- insert:\n  - id: agentlife\n# this too\n", "# keep\n[]\n# this too\n"),
        ("[{insert: [{id: agentlife}]}, {id: b}]", "[{id: b}]"),
    ],
)
def test_a_row_that_was_retyped_is_still_removed(tmp_path, before, after):
    (tmp_path / "p.yml").write_text(before)
    patches = Patches(tmp_path / "p.yml")
    remove_ours(patches)
    patches.save()
    assert (tmp_path / "p.yml").read_text() == after


@pytest.mark.parametrize("data", [b"- id: [", b"id: a\n", "- id: 你好".encode("gbk"), b"- a\n---\n- b\n"])
def test_a_broken_list_is_refused_by_name(tmp_path, data):
    (tmp_path / "p.yml").write_bytes(data)
    with pytest.raises(AgentlifeError, match=r"p\.yml"):
        Patches(tmp_path / "p.yml")
