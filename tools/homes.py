"""Makes large invented homes for the benchmarks: `python tools/homes.py DIR LINES [SEED]`."""

from __future__ import annotations

import itertools
import random
import sys
from datetime import date, timedelta
from pathlib import Path

from agentlife import Agent
from agentlife.store.markdown.splice import line_of
from agentlife.store.records import Record
from agentlife.text.ids import checksum, derived_id, text_id

LAST_DAY = date(2026, 11, 2)
SMALL_WORDS = ["the", "a", "of", "and", "to", "in", "with", "for", "on", "was", "is", "at", "my", "that"]
SYLLABLES = [c + v + e for c in "bcdfghklmnprstvw" for v in "aeiou" for e in ("", "n", "r", "l", "st")]


class Writer:
    """Sentences in Chinese and in something like English, with words as unevenly frequent as real ones."""

    def __init__(self, seed: int) -> None:
        self.random = rng = random.Random(seed)
        characters = [bytes([0xB0 + n // 94, 0xA1 + n % 94]).decode("gb2312") for n in range(3000)]
        self.english = ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))) for _ in range(30_000)]
        self.chinese = [
            "".join(rng.choices(characters, k=rng.choice((1, 2, 2, 2, 3)))) for _ in range(20_000)
        ]
        self.weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(30_000)))

    def sentence(self, words: int) -> str:
        rng = self.random
        if rng.random() < 0.4:
            return "".join(rng.choices(self.chinese, cum_weights=self.weights[:20_000], k=words)) + "。"
        chosen = rng.choices(self.english, cum_weights=self.weights, k=words)
        return (
            " ".join(rng.choice(SMALL_WORDS) if rng.random() < 0.3 else w for w in chosen).capitalize() + "."
        )

    def line(self) -> str:
        return self.sentence(self.random.randint(8, 24))

    def question(self) -> str:
        return self.sentence(self.random.randint(3, 9))[:-1] + "?"


def make_home(root: Path, lines: int, seed: int = 1, log_share: float = 0.5) -> Writer:
    """Files of 100 lines: past days' logs, and topics of which half were typed and half learned."""
    writer = Writer(seed)
    files = {"format.json": ['{"format": 1}'], "core.md": [f"- {writer.sentence(6)}" for _ in range(8)]}
    count = max(2, lines // 100)
    days = int(count * log_share)
    for number in range(count):
        day = (LAST_DAY - timedelta(number % max(days, 1) if number < days else 0)).isoformat()
        folder = "log" if number < 80 else "archive/log"
        path = (
            f"{folder}/{day}.md" if number < days else f"topics/{writer.english[number % 30_000]}-{number}.md"
        )
        files[path] = []
        for at in range(lines // count):
            name, text, time = derived_id(seed, number, at), writer.line(), f"{day}T12:{at % 60:02}:00+08:00"
            if number < days:
                speaker = "assistant" if at % 2 else "user"
                record = Record(name, "turn", text, day=day, time=time, speaker=speaker, session=day)
                if speaker == "assistant":
                    record = record.stamped(reply_to=derived_id(seed, number, at - 1))
            else:
                record = Record(name, "memory", text, day=day, time=time).stamped(
                    importance=60, author="tool"
                )
            files[path].append(f"- {text}" if number >= days and number % 2 else line_of(record, path))
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("\n".join(content) + "\n", encoding="utf-8", newline="\n")
    return writer


def add_cues(root: Path, writer: Writer) -> None:
    """Give every memory of a home its cues."""
    with Agent.open(root) as agent:
        memories = agent.memories()
    (folder := root / "archive/cues").mkdir(parents=True)
    for start in range(0, len(memories), 200):
        with (folder / f"2026-10-part{start}.md").open("w", encoding="utf-8") as file:
            for memory in memories[start : start + 200]:
                name, cues = derived_id("cues", memory.id, text_id(memory.text)), writer.sentence(14)
                file.write(f"- {cues} <!-- m:{name} 2026-10-01 from:{memory.id} c:{checksum(cues)} -->\n")


if __name__ == "__main__":
    make_home(Path(sys.argv[1]), *map(int, sys.argv[2:]))
