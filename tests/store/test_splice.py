import random

from msgspec.structs import replace
from support.untidy import Untidy

from agentlife.store.markdown import splice
from agentlife.store.markdown.parse import parse
from agentlife.store.records import Record


def test_ten_thousand_edits_change_no_byte_outside_their_line():
    rng = random.Random(7)
    for _ in range(1000):
        data = Untidy(rng, items=12).data
        for step in range(10):
            records = parse("core.md", data).records
            action = rng.choice(["add", "reword", "pin", "remove"]) if records else "add"
            expected = [record.text for record in records]
            if action == "add":
                line = splice.line_of(Record(f"id{step}", "memory", f"added {step}"), "core.md")
                new = splice.add(data.decode(), [line]).encode()
                assert new.startswith(data)
                expected.append(f"added {step}")
            else:
                old = records[at := rng.randrange(len(records))]
                changed = {
                    "reword": replace(old, id=f"id{step}", text=f"new {step}", typed=False),
                    "pin": replace(old, pinned=not old.pinned),
                }.get(action)
                new = splice.apply(data.decode(), [(old, changed)]).encode()
                bom = b"\xef\xbb\xbf" if data.startswith(b"\xef\xbb\xbf") else b""
                lines = data[len(bom) :].splitlines(keepends=True)
                before, after = bom + b"".join(lines[: old.line - 1]), b"".join(lines[old.end :])
                if not changed and not data.endswith(b"\n") and not after:
                    before = before.removesuffix(b"\n").removesuffix(
                        b"\r"
                    )  # It stays without a last newline.
                assert new.startswith(before) and new.endswith(after)
                assert len(new[len(before) : len(new) - len(after)].splitlines()) <= (
                    old.end - old.line + 1
                ) * bool(changed)
                expected[at : at + 1] = [changed.text] if changed else []
            assert [record.text for record in parse("core.md", new).records] == expected, (action, data, new)
            data = new
