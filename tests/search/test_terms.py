from agentlife.search.terms import content_terms
from agentlife.text.language import Language


def test_content_terms():
    terms = content_terms("I don't think she’s RUNNING; 我的貓喜歡曬太陽", Language("en"))
    assert terms == {"think", "run", "猫喜", "喜欢", "欢晒", "晒太", "太阳"}
