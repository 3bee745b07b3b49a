"""The webhook client and the desktop's command line."""

import time

import pytest

from agentlife import AgentlifeError
from agentlife.features.delivery.channels import UncertainDelivery, desktop_command
from agentlife.features.delivery.webhooks import to_webhook


def test_a_webhook_that_does_not_answer_is_uncertain(site):
    site.routes["/hook"] = lambda _: time.sleep(0.5)
    with pytest.raises(UncertainDelivery):
        to_webhook(f"{site.url}/hook", {}, timeout=0.1)


def test_a_webhook_that_lacks_its_certificates_has_surely_failed(site, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    monkeypatch.setattr("agentlife.features.delivery.webhooks.OWN_HOSTS", ())
    with pytest.raises(AgentlifeError, match="webhook failed"):
        to_webhook(f"{site.url}/hook", {})
    assert site.requests == []


def test_the_text_never_enters_a_script():
    text = "'; $(x) \" <b>"
    assert not any(text in word for word in desktop_command("win32", "a", text))
    assert desktop_command("darwin", "a", text)[-3:] == ["--", "a", text]
    assert desktop_command("linux", "a", text)[-3:] == ["--", "a", "'; $(x) \" &lt;b&gt;"]
