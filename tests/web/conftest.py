import pytest
from support.service_variables import KEPT, WITH_PASSWORD


@pytest.fixture
def variables(monkeypatch):
    for name, value in (KEPT | {"ALL_PROXY": WITH_PASSWORD, "HF_TOKEN": "not-for-the-unit"}).items():
        monkeypatch.setenv(name, value)
