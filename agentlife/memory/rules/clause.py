"""One clause against the patterns of the language data."""

from __future__ import annotations

import re
from datetime import datetime

from agentlife.memory.rules import values
from agentlife.memory.rules.findings import Claim, Finding
from agentlife.memory.rules.grammar import Grammar, Text
from agentlife.text.dates import Span
from agentlife.text.language import phrases

_STRONGLY = 40
"""The feeling, out of 100, behind "love" and "hate"."""
_DETAILS = {"a", "kind", "verb", "topic", "than", "rest", "more"}
"""The groups of a pattern that are no claim."""
_SIBLINGS = {
    "name": "name.called",
    "name.called": "name",
    "job": "job.field",
    "job.field": "job",
    "city": "city.work",
    "city.work": "city",
}
"""Two ways to say one thing: both hold, unless the user says that something has changed."""


def _article(word: str) -> str:
    return "an" if word[:1].lower() in "aeiou" else "a"


def subject_and_core(text: Text, grammar: Grammar, *, written: bool = False) -> tuple[Text | None, Text]:
    """Return a clause's subject if that is the user, and the rest without adverbs.

    The subject is empty before "my", and None if it is not the user.
    """
    text = grammar.after("lead", text.strip()).replace(grammar.pattern("tail"))
    found = grammar.pattern("written_subject" if written else "subject").match(text.plain)
    core = grammar.after("adverb", text[found.end() :].strip() if found else text)
    if helper := grammar.pattern("helper").match(core.plain):
        core = core[: helper.end()] + grammar.after("adverb", core[helper.end() :])
    return text[: found.end()] if found else None, core


class Clause:
    """One clause of a sentence, and the findings that the patterns give for it."""

    def __init__(
        self, text: Text, sentence: Text, grammar: Grammar, now: datetime, at_work: bool = False
    ) -> None:
        self.text, self.sentence, self.grammar, self.now = text, sentence, grammar, now
        self.at_work = at_work
        self.span: Span | None = None
        """The date that it speaks of."""

    def match(self, core: Text, *lists: str, no_subject: bool = False) -> list[Finding]:
        """Return the findings of the first pattern of these lists that fits, with values that can be right."""
        for name in lists:
            for found, template in self.grammar.matching(name, core, no_subject=no_subject):
                if findings := self._findings(found, core, template):
                    return [] if self._is_beside_another(findings[0]) else findings
        return []

    def _is_beside_another(self, finding: Finding) -> bool:
        """Return whether a finding is a second job or home, which must not replace the first."""
        return finding.family in ("job", "city") and self.grammar.finds("sometimes", self.text)

    def fragment(self, core: Text) -> list[Finding]:
        """Return the findings of a clause that goes on from a fact with no verb: "I am Sam, 34, a nurse in Leeds"."""
        whole = Text(self.grammar.data["patterns"]["implied"]) + core
        return [finding for finding in self.match(whole, "events", "facts") if finding.family != "name"]

    def _findings(self, found: re.Match[str], core: Text, template: str) -> list[Finding]:
        """Return the findings of one match, or none if one of its values cannot be right."""
        grammar = self.grammar
        groups = {name: core.group(found, name) for name in found.groupdict() if found[name] is not None}
        details = {name: groups.pop(name) for name in _DETAILS & groups.keys()}
        kind = details.get("kind")
        if kind and grammar.ending("kin", kind) == "" and grammar.mentions("not_pets", kind):
            return []
        findings: list[Finding] = []
        for group, value in groups.items():
            if not (checked := self.check(group, value, has_unit=found.end(group) < len(core))):
                return []
            own_template = template if group == list(groups)[-1] else ""
            if "topic" in details and len(checked) > 1:
                checked = [value]  # One favourite replaces another, so two at once stay together.
            for item in checked:
                findings.append(self.finding(group, item, details, own_template))
                if not own_template:
                    details.pop("verb", None)  # In 看电影和旅游 it belongs to the first alone.
        if more := details.get("more"):
            findings += self.match(Text(grammar.data["patterns"]["implied_verb"]) + more, "events", "facts")
        if rest := details.get("rest"):
            rest = subject_and_core(rest, grammar)[1]
            findings += self.match(rest, "continued", "dated", "events", "facts") or self.fragment(rest)
        return findings

    def check(self, group: str, value: Text, *, has_unit: bool = True) -> list[Text]:
        """Return the values that a pattern's group holds, or none if they cannot be right."""
        grammar, known = self.grammar, group.startswith("known_")
        match group.removeprefix("known_").removeprefix("not_"):
            case "birthday":
                checked = [values.birthday(value, grammar, self.now, self.span)]
            case key if not value or key in ("diet", "job__field"):
                return [value]
            case "name__called" if value.plain in grammar.words("titles"):
                return [value]
            case "uses__editor":
                return [value] if grammar.choices.get(value.plain, ("",))[0] == "editor" else []
            case "likes" | "dislikes" if self._is_about_the_code(value):
                return []
            case "likes" | "dislikes" | "plan":
                return values.things(value, grammar, "not_liked", may_share_words=True)
            case "allergy":
                return values.things(value, grammar, "not_allergens")
            case "pet" | "person":
                checked = [values.name(name, grammar, known) for name in values.items(value, grammar)]
            case "city" | "city__work" | "hometown":
                checked = [values.place(value, grammar, known or self._may_be_code(value), self.text)]
            case "job__employer" if self._may_be_code(value):
                return []
            case "job__employer":
                checked = [values.employer(value, grammar, self.text)]
            case "job":
                checked = [values.job(value, grammar, known)]
            case "age":
                checked = [values.age(value, grammar, has_unit)]
            case "name" if known and self.at_work and not grammar.finds("personal", self.text):
                return [value] if value.plain in grammar.words("names") else []  # Not "Error here".
            case _:
                checked = [values.name(value, grammar, known)]
        return [text for text in checked if text]

    def _is_about_the_code(self, value: Text) -> bool:
        """Return whether a liking is a remark on a project: "I like smaller functions", but not "I like Rust"."""
        is_one_word = value.plain in self.grammar.words("work")
        return self.at_work and not is_one_word and self.grammar.mentions("work", value)

    def _may_be_code(self, value: Text) -> bool:
        """Return whether a place or an employer may be code.

        In a project one "moves to" a library and "joins" a table.
        """
        return (
            self.at_work
            and value.plain.isascii()
            and self.grammar.finds("moved", self.text)
            and not self.grammar.finds("home_life", self.sentence)
        )

    def finding(self, group: str, value: Text, details: dict[str, Text], template: str = "") -> Finding:
        """Return the line and the claim for one value of a group, with the claims that it ends."""
        grammar, group = self.grammar, group.removeprefix("known_")
        said = grammar.rewrite("third_person", value).raw if "likes" in group else value.raw
        key = group.removeprefix("not_").replace("__", ".")
        claimed = said
        words = {"a": _article(said), "year": str(self.now.year), "value": said}
        words |= {name: text.raw for name, text in details.items()}
        if kind := details.get("kind"):
            if said and grammar.ending("animals", kind[:-1]) and kind.plain.endswith("s"):
                kind = kind[:-1]
            if said or "a" not in details:
                words |= {"kind": kind.raw, "a": _article(kind.raw)}
            claimed = f"{said} ({kind.raw})" if said and group != "not_pet" else said or kind.raw
            key = "pet" if group == "no_name" else key
        if key == "uses.editor":
            claimed = grammar.choices[value.plain][1]
        if topic := details.get("topic"):
            key += "." + topic.plain.replace(" ", "-").replace("colour", "color")
        if group == "dislikes" and grammar.finds("no_longer", self.text):
            group = "no_longer_likes"
        claim = Claim(key, claimed, not group.startswith("not_"))
        has_changed = key in _SIBLINGS and claim.holds and grammar.finds("change", self.sentence)
        ends = [Claim(_SIBLINGS[key], "", holds=False)] if has_changed else []
        if group == "city":
            ends += [
                Claim("plan", move + grammar.space + said, holds=False)
                for move in phrases(grammar.data["says"]["moves"])
            ]
        return Finding(
            grammar.say(template or group, self.sentence, **words),
            (claim,),
            ends=tuple(ends),
            feeling=_STRONGLY if grammar.finds("strong", self.text) else 0,
        )
