import pytest
from support.mock_model import MockModel
from support.reflecting import Talk, usual_answer


@pytest.fixture
def model(write):
    with MockModel(default=usual_answer) as server:
        write("config.yaml", f"model: {{url: '{server.url}'}}\ndiary: {{enabled: false}}\n")
        yield server


@pytest.fixture
def talk(agent, model, clock):
    return Talk(agent, model, clock)
