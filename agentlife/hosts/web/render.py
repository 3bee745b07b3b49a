"""From a view's data to HTML. All text is escaped; Markdown is the only source of tags."""

from __future__ import annotations

from datetime import date
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlencode

import mistune
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from agentlife.hosting import Language, clip, find_day
from agentlife.hosts.web.visit import Context, Visit

_LONGEST_MARKDOWN = 20_000
"""A longer passage is shown as it is typed, since formatting it would hold up the page."""


class _Renderer(mistune.HTMLRenderer):
    def image(self, text: str, url: str, title: str | None = None) -> str:
        """Render an image as a link, since loading it would tell its server that the page was opened."""
        return self.link(text or self.text(url), url)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return str(outside(url, Markup(text)))


def outside(url: str, text: str) -> Markup:
    """Return a link to the web, or only its text if the address is of any other kind."""
    is_web = url.lower().startswith(("http://", "https://"))
    anchor = '<a href="{url}" target="_blank" rel="noreferrer">{text}</a>' if is_web else "{text}"
    return Markup(anchor).format(url=url, text=text)


@cache
def _parser() -> mistune.Markdown:
    return mistune.create_markdown(renderer=_Renderer(escape=True), plugins=["strikethrough", "table"])


def markdown(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(text) if len(text) > _LONGEST_MARKDOWN else Markup(_parser()(text))


def link(view: str, **query: object) -> str:
    return f"#{view}?{urlencode({name: value for name, value in query.items() if value})}".removesuffix("?")


def _spoken_day(language: Language, today: date, written: str | date, weekday: bool = False) -> str:
    if not (day := find_day(str(written))):
        return ""
    if not weekday and abs(distance := (day - today).days) <= 1:
        return language.nth("web.date.near", distance + 1)
    month = language.nth("diary.months", day.month - 1)
    form = "this_year" if day.year == today.year else "other_year"
    spoken = language.say(f"web.date.{form}", year=day.year, month=month, day=day.day)
    name = language.nth("prompt.weekdays", day.weekday())
    return language.say("web.date.with_weekday", date=spoken, weekday=name) if weekday else spoken


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(markdown=markdown, clip=clip)
TEMPLATES.globals.update(link=link, outside=outside)


def render(visit: Visit, view: str, context: Context) -> str:
    home = visit.agent.home
    language, today = context.get("language", home.language), home.now().date()
    kept = {name: value for name, value in visit.fields.items() if name not in ("route", "cwd", "theme")}
    return TEMPLATES.get_template(f"{view}.html").render(
        context,
        view=view,
        query=visit,
        place=visit.place,
        settings=home.settings,
        language=language,
        today=today.isoformat(),
        t=lambda key, **values: language.say(f"web.{key}", **values),
        day=partial(_spoken_day, language, today),
        here=lambda **changed: link(view, **kept | changed),
    )
