"""Scores and times masking on generated text: `python tools/bench_masking.py [--forms FILE] [--seed N]`."""

from __future__ import annotations

import base64
import random
import time
from pathlib import Path

import click
from masking_corpus import FORMS, cases, leaks

from agentlife.text.masking import mask

LOG = "2026-11-03T14:05:33Z INFO api[4121] GET /v1/orders?page=3 status=200 ms=41 user=kim@example.com\n"
SCRIPT = 'function n(e,t){var r=e.key,o=t.token||{};return r&&o[r]?{key:r,password:e.password}:i("a-b",e)};'
LARGE = {
    "log": LOG,
    "base64": base64.encodebytes(random.Random(1).randbytes(57_000)).decode(),
    "minified JavaScript": SCRIPT,
    "one line of talk": "We walked along the river and talked about the garden. 然后我们去吃了面。",
    "one word": "a1B2",
    "labels": "password: token=key 密码",
    "secrets": "DB_PASSWORD=Winter.Garden2024\n",
}


def score(section: str, forms: Path, seed: int) -> str:
    made = list(cases(section, 100, seed, forms))
    masked = ((case, mask(case.text).text) for case in made)
    wrong = [
        case for case, text in masked if (text != case.text if section == "harmless" else leaks(case, text))
    ]
    share = len(wrong) / max(len(made), 1)
    forms_wrong = f"{len({case.form for case in wrong})} of {len({case.form for case in made})} forms"
    return f"{section}: {len(wrong):,} of {len(made):,} wrong ({share:.2%}), in {forms_wrong}"


def seconds(piece: str, size: int) -> float:
    text = (piece * (size // len(piece) + 1))[:size]
    start = time.process_time()
    mask(text)
    return time.process_time() - start


@click.command()
@click.option("--forms", type=click.Path(exists=True, path_type=Path), default=FORMS)
@click.option("--seed", default=1)
@click.option("--speed", is_flag=True, help="Also time 1 MB and 10 MB of each kind of text.")
def main(forms: Path, seed: int, speed: bool) -> None:
    for section in ("secrets", "issued", "harmless"):
        click.echo(score(section, forms, seed))
    for name, piece in LARGE.items() if speed else ():
        click.echo(f"{name}: 1 MB {seconds(piece, 10**6):.2f} s, 10 MB {seconds(piece, 10**7):.2f} s")


if __name__ == "__main__":
    main()
