"""The page in real Chromium, against a real `agentlife serve`."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support.dsh import wait_for
from support.forgetting import is_found, on_disk
from support.served import Served

from agentlife.hosts.web.api import VIEWS

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SAMPLE = Path(__file__).parents[2] / "sample_home"
PATIENCE = 60_000
HOSTILE = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, timeout=PATIENCE * 2)


@pytest.fixture
def visit(browser, home):
    """Opens a view. The test fails if the page breaks, or asks for anything but its own address."""
    with Served(home, "--now", "2026-11-06T15:00+08:00") as served, browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(f"{served.origin}/") or faults.append(sent.url))
        page.on("response", lambda answer: answer.status >= 500 and faults.append(answer.url))

        def go(view):
            page.goto(f"{served.link if page.url == 'about:blank' else served.origin + '/'}#{view}")
            expect(page.locator(f"#view-{view.partition('?')[0]}, #view-welcome")).to_be_visible()
            return page

        yield go
        assert not faults


@pytest.fixture
def sample(home):
    shutil.copytree(SAMPLE, home)


def row(page, text):
    return page.locator(".memory", has=page.locator(".text", has_text=text))


def test_search_edit_pin_forget_and_restore(sample, visit, home):
    page, file = visit("memory"), home / "topics/hardware.md"
    before = file.read_text("utf-8")
    page.keyboard.press("/")
    page.keyboard.type("logic anal")
    expect(row(page, "peanuts")).to_have_count(0)
    expect(page.get_by_role("searchbox")).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("logic anal")
    expect(row(page, "89 yuan")).to_contain_text("starts to fade")

    row(page, "89 yuan").get_by_role("link", name="Edit").click()
    expect(page.locator("#details")).to_contain_text("逻辑分析仪下单了")
    page.get_by_label("Wording").fill("Ordered a logic analyser for 98 yuan.")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#details")).to_have_count(0)
    assert "for 98 yuan." in file.read_text("utf-8")
    assert file.read_text("utf-8").splitlines()[:-1] == before.splitlines()[:-1]

    row(page, "98 yuan").get_by_role("button", name="Pin").click()
    expect(row(page, "98 yuan").locator(".pin")).to_be_visible()
    pinned = file.read_text("utf-8")
    assert "98 yuan. #pin" in pinned

    row(page, "98 yuan").get_by_role("button", name="Forget").click()
    expect(row(page, "98 yuan")).to_have_count(0)
    assert "yuan" not in file.read_text("utf-8")
    page.get_by_role("link", name="Trash").click()
    row(page, "98 yuan").get_by_role("button", name="Restore").click()
    expect(page.get_by_text("The trash is empty.")).to_be_visible()
    assert file.read_text("utf-8") == pinned

    page.get_by_role("link", name="Remembered").click()
    row(page, "peanuts").get_by_role("button", name="Forget").click()
    expect(row(page, "peanuts")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(row(page, "peanuts")).to_be_visible()


def test_the_trash_lists_what_went_restores_one_passage_and_shows_what_a_purge_erases(visit, home, agent):
    agent.observe("I live in Leeds. The part number is QX-7.", "Noted.")
    agent.observe("Any tips?", "Take a coat, since you live in Leeds.")
    page = visit("memory")
    row(page, "Lives in Leeds").get_by_role("button", name="Forget").click()
    expect(row(page, "Lives in Leeds")).to_have_count(0)
    page.get_by_role("link", name="Trash").click()
    page.locator("#trash summary").click()
    page.locator("blockquote", has_text="Take a coat").get_by_role("button").click()
    expect(page.locator("blockquote", has_text="Take a coat")).to_have_count(0)
    assert is_found(agent, "Take a coat, since you live in Leeds.") and not agent.profile()

    row(page, "Lives in Leeds").get_by_role("link").click()
    expect(page.locator("#purge")).to_contain_text("I live in Leeds.")
    expect(page.locator("#purge")).not_to_contain_text("QX-7")
    assert on_disk("I live in Leeds", home)
    page.locator("#purge").get_by_role("button").click()
    expect(page.get_by_text("The trash is empty.")).to_be_visible()
    assert not on_disk("I live in Leeds", home) and is_found(agent, "The part number is QX-7.")


def test_a_hand_edit_shows_and_a_clashing_save_loses_neither_version(sample, visit, home, write):
    page = visit("memory")
    row(page, "89 yuan").locator(".text").click()
    page.get_by_label("Wording").fill("Typed on the page.")
    file = home / "topics/hardware.md"
    write(file, file.read_text("utf-8").replace("89 yuan", "70 euros"))
    expect(row(page, "70 euros")).to_be_visible()
    expect(page.get_by_label("Wording")).to_be_focused()
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("button", name="Save mine as a new memory").click()
    expect(row(page, "Typed on the page.")).to_be_visible()
    assert "70 euros" in file.read_text("utf-8")

    visit("persona?edit=home").get_by_role("textbox").fill("## Who you are\nWritten on the page.\n")
    write("AGENT.md", "\ufeff## Who you are\r\nWritten in an editor.\r\n")
    expect(page.locator("#sections")).to_contain_text("Written in an editor.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#kept")).to_contain_text("Written in an editor.")
    assert (home / "AGENT.md").read_bytes().decode() == "\ufeff## Who you are\r\nWritten on the page.\r\n"
    [kept] = (home / "archive/conflicts").iterdir()
    assert "Written in an editor." in kept.read_text("utf-8")


def test_markup_stays_text_in_every_view_and_fits_a_phone(sample, visit, write):
    image = "![a picture](http://127.0.0.1:1/seen.png) [a link](javascript:window.ran=1) **bold**"
    write("core.md", f"- Says {HOSTILE}\n- {'x' * 300}\n")
    write("topics/<b onclick=x>.md" if os.name == "posix" else "topics/b.md", f"- Also {HOSTILE}\n")
    write("goals.md", f"- [ ] Ask about {HOSTILE}\n")
    for path in ("AGENT.md", "diary/2026-11-05.md", "diary/dreams/2026-11-05.md", "notes/one.md"):
        write(path, f"Wrote {HOSTILE} {image}\n")
    page = visit("memory")
    page.set_viewport_size({"width": 360, "height": 700})
    for view in VIEWS:
        expect(visit(view).locator(f"#view-{view}")).to_be_visible()
        if view in ("home", "memory", "goals", "diary", "notes", "persona", "prompt"):
            expect(page.locator("main")).to_contain_text(HOSTILE)
        if view in ("diary", "notes", "persona"):
            expect(page.locator("main strong").first).to_have_text("bold")
        assert not page.locator("main :is(script, img, [onclick], [href^='javascript'])").count()
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth <= innerWidth]") == [
            None,
            True,
        ]


def test_first_run_settings_and_prompt(visit, home):
    page, config = visit("home"), home / "config.yaml"
    page.get_by_role("link", name="中文").click()
    page.get_by_label("陪伴").check()
    page.get_by_label("它叫什么名字").fill("小满")
    page.get_by_label("主动开口").check()
    page.get_by_role("button", name="搬进来").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("小满")
    assert "你是谁" in (home / "AGENT.md").read_text("utf-8")

    page.get_by_role("link", name="设置").click()
    expect(page.get_by_label("life.reminders.enabled")).to_be_checked()
    expect(page.get_by_label("life.reading.enabled")).not_to_be_checked()
    config.write_text(before := config.read_text("utf-8") + "prompt:\n  budget: 900  # Mine.\n", "utf-8")
    expect(page.get_by_label("prompt.budget")).to_have_value("900")
    page.get_by_label("prompt.budget").fill("700")
    page.keyboard.press("Tab")
    wait_for(lambda: config.read_text("utf-8") == before.replace("900", "700"), "the setting")
    page.get_by_label("life.night").fill("late")
    page.keyboard.press("Enter")
    expect(page.locator("#toast.error")).to_contain_text("23:00-08:00")
    page.locator("#field-ignored").fill("C:\\new\\chats\n群聊")
    page.keyboard.press("Tab")
    saved = "ignored:\n  - 'C:\\new\\chats'\n  - 群聊\n"
    wait_for(lambda: config.read_text("utf-8") == before.replace("900", "700") + saved, "the list")

    visit("memory").get_by_label("想让它记住的事").fill("窗台上养着一盆薄荷。")
    page.keyboard.press("Enter")
    expect(row(page, "薄荷")).to_be_visible()
    visit("prompt").get_by_label("输入一条消息").fill("薄荷要浇水吗")
    expect(page.locator("#block")).to_contain_text("窗台上养着一盆薄荷")
    expect(page.locator("main")).to_contain_text("/ 700 字符")
    page.get_by_role("spinbutton").fill("0")
    expect(page.locator("#block")).to_have_count(0)
