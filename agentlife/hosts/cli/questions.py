"""Asking the user on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TypeVar

import click

from agentlife.hosting import Language, fold

Option = TypeVar("Option")


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def confirm(language: Language, question: str, **values: object) -> bool:
    """Return whether the user says yes. Enter alone says no."""
    return choose_one(language, question, (True, False), False, **values)


def choose_one(
    language: Language, question: str, options: Sequence[Option], usual: Option, **values: object
) -> Option:
    """Ask for one of the options. Any of its words will do, in either language and any letter case."""
    words = {word: option for option in options for word in language.words(f"setup.answers.{option}".lower())}

    names = {option: language.get(f"setup.answers.{option}".lower())[0] for option in options}
    listed = "/".join(names.values())

    def read(typed: str) -> Option:
        if (word := fold(typed).strip(" .。")) not in words:
            raise click.UsageError(language.say("setup.not_an_answer", answers=listed))
        return words[word]

    asked = f"{language.say(f'setup.ask.{question}', **values)} ({listed})"
    chosen: Option = click.prompt(asked, names[usual], value_proc=read)
    return chosen
