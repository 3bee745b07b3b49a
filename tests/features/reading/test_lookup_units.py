"""Which spelling of an address is fetched."""

import pytest

from agentlife.features.reading.lookup import as_given


@pytest.mark.parametrize(
    ("asked", "said", "fetched"),
    [
        ("https://a.example/x", "(see https://a.example/x).", "https://a.example/x"),
        ("https://a.example/", "try a.example, please", "https://a.example"),
        ("http://A.eXample/xY", "https://a.example/xy/", "https://a.example/xy/"),
        ("https://a.example", "https://a.example.example/", None),
        ("https://a.example", "https://b.a.example/ or wren@a.example", None),
        ("https://a.example/x", "https://a.example/x#part", None),
        ("https://", "https://a.example", None),
    ],
)
def test_the_spelling_that_is_fetched_is_the_givers(asked, said, fetched):
    assert as_given(asked, [said]) == fetched
