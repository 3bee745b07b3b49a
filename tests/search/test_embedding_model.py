import os

import numpy as np

from agentlife.search.vectors.embeddings import Embeddings


def test_a_cut_conversion_is_made_again(tiny_model, own_machine):
    assert Embeddings(str(tiny_model)).wait()
    (vectors,) = own_machine.rglob("vectors.npy")
    os.truncate(vectors, 200)
    model = Embeddings(str(tiny_model))
    assert model.lexicon() is None and model.state == "loading"
    assert model.wait() and model.similarity("bike", "bicycle") > 0.8


def test_a_table_of_several_batches_keeps_each_word_with_its_vector(tmp_path):
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models

    random = np.random.default_rng(2)
    words = ["".join(letters) + "k" for letters in random.choice(list("bcfghjkmpqvwxz"), (20_000, 9))]
    tokenizer = Tokenizer(models.Unigram([(f"▁{word}", -1.0) for word in words], unk_id=0))
    meanings = random.standard_normal((10_000, 64), np.float32)
    StaticModel(np.tile(meanings, (2, 1)), tokenizer).save_pretrained(tmp_path)
    model = Embeddings(str(tmp_path))
    assert model.wait()
    for at in range(1, 9_999, 97):
        assert (
            model.similarity(words[at], words[at + 10_000])
            > 0.99
            > model.similarity(words[at], words[at + 1])
        )


def test_similarity_follows_meaning(tiny_model):
    assert Embeddings(str(tiny_model)).wait()
    model = Embeddings(str(tiny_model))
    assert model.similarity("a bike", "单车") > 0.8 > 0.3 > model.similarity("a bike", "the doctor")
    assert model.similarity("bike", "qwerty") is None
