import json

import numpy as np
import pytest

MEANINGS = [
    "bicycle bike 单车",
    "doctor physician",
    "river stream 河流",
    "violet purple",
    *("kayak", "lantern", "harbour", "meadow", "pebble", "saddle", "tunnel", "walnut", "rides", "sees"),
]


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A real model2vec model, in which the words of each meaning lie close together."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models, pre_tokenizers

    random = np.random.default_rng(1)
    words = {"[UNK]": np.zeros(64)}
    for axis, meaning in enumerate(MEANINGS):
        words |= {word: np.eye(64)[axis] + random.normal(0, 0.03, 64) for word in meaning.split()}
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    folder = tmp_path_factory.mktemp("模型 folder")
    StaticModel(np.array(list(words.values()), np.float32), tokenizer).save_pretrained(folder)
    return folder


@pytest.fixture
def chat(agent):
    """Import turns given as (time, speaker, text)."""

    def load(*turns):
        agent.import_chat(
            json.dumps({"id": f"t{at}", "time": time, "speaker": speaker, "text": text}).encode()
            for at, (time, speaker, text) in enumerate(turns)
        )

    return load
