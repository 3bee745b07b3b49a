"""The sentence encoder's vectors, with the tiny static model in place of a transformer."""

import sys
from datetime import UTC, datetime

from agentlife.search.index import Index
from agentlife.search.query import Query
from agentlife.search.vectors.embeddings import Embeddings
from agentlife.store.records import Page, Record
from agentlife.text.language import Language


class StaticEncoder(Embeddings):
    model_id = "tiny"

    def __init__(self, folder):
        from model2vec import StaticModel

        super().__init__(str(folder))
        self.model, self.encoded = StaticModel.from_pretrained(folder), []

    def lexicon(self):
        return None

    def encoder(self):
        return self

    def wait(self):
        return True

    def encode(self, texts, role):
        self.encoded += texts
        return self.model.encode(texts, normalize=True)

    def vector(self, text):
        return self.model.encode(text, normalize=True)


def test_each_text_is_encoded_once_and_found_by_meaning(tiny_model, tmp_path):
    def found(lines):
        model = StaticEncoder(tiny_model)
        index = Index(tmp_path, Language("en"), model)
        records = [Record(text, "memory", text, path="core.md") for text in lines]
        index.update({"core.md": Page("core.md", str(lines), records)})
        assert index.warm()
        matches = [
            (m.record.text, m.why, m.score) for m in index.search(Query("physician", datetime.now(UTC)))
        ]
        index.save()
        return matches, model.encoded

    lines = ["sees a doctor", *(f"pebble {n}" for n in range(40))]
    first, encoded = found(lines)
    assert [match[:2] for match in first] == [("sees a doctor", "similar in meaning")]
    assert encoded == lines
    assert found(lines) == (first, [])
    assert found(["a walnut", *lines[1:]]) == ([], ["a walnut"])


def test_an_encoder_without_the_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    (tmp_path / "config.json").write_text('{"num_hidden_layers": 6}')
    model = Embeddings(str(tmp_path))
    assert not model.wait()
    assert "agentlife[encoder]" in str(model.fault())
