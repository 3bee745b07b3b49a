"""The status bar, the home button and the settings section, in DSH's web interface and real Chromium."""

import json
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from support.dsh import DshModel, Sandbox, WebDsh

SLOW = 90_000


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with DshModel() as model:
        box = Sandbox(tmp_path_factory.mktemp("user"), model)
        box.agentlife("install")
        box.write("config.yaml", "language: en\npersona: {style: companion}\n")
        box.write("AGENT.md", "You are Mira.\n")
        box.write("core.md", "- Owns a green kayak.\n- Keeps bees.\n")
        with WebDsh(box) as dsh:
            yield dsh


def test_the_route_is_behind_the_login_of_dsh(web):
    route = f"{web.origin}/api/agentlife?route=bar"
    with httpx.Client(trust_env=False, timeout=90) as client:
        assert client.get(route).status_code == 401
        client.get(web.url)
        assert "memories" in client.get(route).json()
        assert client.post(route, headers={"origin": "http://example.invalid"}).status_code == 403


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_three_slots_and_a_command(web):
    web.js(f"await ctx.get('workspaceRegistry').create({json.dumps(str(web.box.workspace))})")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(locale="en-US")
        page.set_default_timeout(SLOW)
        # The interface stays disconnected while the browser believes that it is offline.
        page.add_init_script("Object.defineProperty(navigator, 'onLine', { value: true })")
        page.goto(web.url)
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("dialog").wait_for(state="hidden")
        bar = page.locator(".agentlife-bar")
        expect(bar).to_contain_text("Memories: 2", timeout=SLOW)
        expect(bar.locator(".agentlife-gauge")).to_have_count(3)
        bar.get_by_text("Memories: 2").dblclick()
        expect(bar.get_by_role("status")).not_to_be_empty(timeout=SLOW)

        composer = page.get_by_role("textbox", name="/ commands")
        composer.press_sequentially("good morning")
        composer.press("Enter")
        page.get_by_role("button", name="Good response").wait_for()
        [request] = web.box.model.steps()
        assert "You are Mira." in request.system
        assert "coding agent" not in request.system
        assert "Owns a green kayak." in request.text

        composer.press_sequentially("/remember Bakes rye bread")
        composer.press("Enter")
        expect(bar).to_contain_text("Memories: 3", timeout=SLOW)

        composer.press_sequentially("/private")
        page.get_by_text("Keep the rest of this conversation off the record").click()
        expect(bar).to_contain_text("this conversation is off the record", timeout=SLOW)

        framed = page.frame_locator(".agentlife-page").locator("body")
        page.locator(".agentlife-home").click()
        framed.get_by_role("link", name="Memory", exact=True).click()
        expect(framed).to_contain_text("Owns a green kayak.", timeout=SLOW)
        page.locator(".agentlife-dialog").get_by_role("button", name="Close").click()

        page.get_by_role("button", name="Account menu").click()
        page.get_by_role("menuitem", name="Settings").click()
        page.get_by_role("dialog").get_by_text("agentlife", exact=True).click()
        expect(framed).to_contain_text("Characters in one block at most.", timeout=SLOW)
