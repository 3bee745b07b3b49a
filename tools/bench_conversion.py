"""Measure the conversion of a model as large as the default: 500,353 pieces of 256 floats. Linux only.

    python tools/bench_conversion.py

The vectors are random. The vocabulary is XLM-RoBERTa's, filled up with words joined from its pieces.
"""

import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

PIECES, WIDTH = 500_353, 256


def build(folder: Path) -> None:
    import numpy as np
    from huggingface_hub import hf_hub_download
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    tokenizer = json.loads(
        Path(hf_hub_download("FacebookAI/xlm-roberta-base", "tokenizer.json")).read_bytes()
    )
    scores, choose = dict(tokenizer["model"]["vocab"]), random.Random(0).choices
    endings = [piece for piece in scores if piece.isascii() and piece.isalpha()]
    while len(scores) < PIECES:
        scores.setdefault("▁" + "".join(choose(endings, k=2)), -12.0)
    tokenizer["model"]["vocab"] = list(scores.items())
    vectors = np.random.default_rng(0).standard_normal((PIECES, WIDTH), np.float32)
    StaticModel(vectors, Tokenizer.from_str(json.dumps(tokenizer))).save_pretrained(folder)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        # In another process, or the converter would inherit this one's peak.
        (builder := multiprocessing.Process(target=build, args=[model])).start()
        builder.join()
        converter = subprocess.Popen(
            [sys.executable, "-m", "agentlife.search.vectors.convert", model, Path(scratch, "out")]
        )
        _, status, used = os.wait4(converter.pid, 0)
        assert status == 0
        print(f"peak {used.ru_maxrss * 1024 / 1e6:.0f} MB, CPU {used.ru_utime + used.ru_stime:.1f} s")


if __name__ == "__main__":
    main()
