"""Photographs the page on an invented home: `python tools/page_pictures.py [FOLDER]`.

Without a folder, it renews the pictures in docs/. With one, it fills that with every view, in both languages and
both themes and at phone width.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import sync_playwright

from agentlife import Agent
from agentlife.hosts.web.api import VIEWS
from agentlife.results.home import SetupAnswers

HERE = Path(__file__).parent
NOW = datetime.fromisoformat("2026-11-12T20:50+08:00")
IN_DOCS = ("home-en-light", "memory-en-light", "home-zh-dark", "prompt-en-dark")
LOOKS = {"light": (1180, 950), "dark": (1180, 950), "phone": (390, 844)}


def live(home: Path, language: str, story: dict) -> None:
    """Lives through the story, so that the engine itself learns, fades and feels."""
    now = NOW - timedelta(400)
    with Agent.open(home, now=lambda: now) as agent:
        agent.home.set_up(SetupAnswers(language=language, style="companion", **story["names"]))
        for days_ago, time, *what in story["events"]:
            now = datetime.fromisoformat(f"{(NOW - timedelta(days_ago)).date()}T{time}+08:00")
            agent.tick()
            match what:
                case ["talk", user, reply]:
                    agent.observe(user, reply, session=str(days_ago))
                case ["remember", text, topic]:
                    agent.tools.call("remember", {"text": text, "scope": topic})
                case ["pin" | "forget" as verb, words]:
                    getattr(agent, verb)(words)
        for path, text in story["files"].items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(text, "utf-8")
        now = NOW
        agent.tick()


def photograph(browser, home: Path, language: str, message: str, folder: Path, only: tuple[str, ...]) -> None:
    command = [sys.executable, "-m", "agentlife", "serve", "--home", home, "--now", NOW.isoformat()]
    with subprocess.Popen(
        [*command, "--port", "0", "--no-open"], stdout=subprocess.PIPE, text=True, cwd=home
    ) as run:
        try:
            link = next(line for line in run.stdout if line.startswith("http")).strip()
            for look, (width, height) in LOOKS.items():
                scheme = "dark" if look == "dark" else "light"
                page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=scheme)
                page.goto(link)
                for view in VIEWS:
                    if (name := f"{view}-{language}-{look}") in (only or [name]):
                        query = urlencode({"message": message} if view == "prompt" else {})
                        page.evaluate("hash => location.hash = hash", f"{view}?{query}")
                        page.wait_for_selector(f"#view-{view}")
                        page.screenshot(path=(path := folder / f"page-{name}.png"), full_page=not only)
                        Image.open(path).quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)
                page.close()
        finally:
            run.terminate()


def main(folder: str = "") -> None:
    stories = tomllib.loads((HERE / "page_story.toml").read_text("utf-8"))
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        os.environ.update(
            {name: f"{scratch}/{name}" for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME", "DSH_HOME")}
        )
        for language, story in stories.items():
            live(home := Path(scratch, language), language, story)
            target = Path(folder) if folder else HERE.parent / "docs"
            photograph(browser, home, language, story["message"], target, () if folder else IN_DOCS)


if __name__ == "__main__":
    main(*sys.argv[1:])
