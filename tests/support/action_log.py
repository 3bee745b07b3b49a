"""Reads and writes the agent's own actions as lines of the log files."""

import hashlib
import re
from urllib.parse import unquote

ACTION = re.compile(r"^- \d\d:\d\d (\w+): .* <!-- t:(\w+) (\S+) (.*kind:action.*) -->$", re.MULTILINE)


def logged_actions(home):
    """Return each action, the oldest first, as a dict of its `action`, `id`, `time` and the keys of its stamp."""
    files = sorted([*home.glob("archive/log/**/*.md"), *home.glob("log/*.md")], key=lambda path: path.name)
    actions = []
    for path in files:
        for action, name, time, stamp in ACTION.findall(path.read_text("utf-8")):
            pairs = (field.partition(":") for field in stamp.split())
            fields = {key: unquote(value) for key, _, value in pairs}
            actions.append(fields | {"action": action, "id": name, "time": time})
    return actions


def log_action(home, now, action, text, about):
    """Add an action on the subject `about` to that day's log."""
    name = hashlib.sha256(f"{now} {action} {text}".encode()).hexdigest()[:12]
    stamp = f"t:{name} {now.isoformat()} kind:action about:{about.replace(' ', '%20')}"
    (home / "log").mkdir(exist_ok=True)
    with (home / f"log/{now.date()}.md").open("a", encoding="utf-8") as log:
        log.write(f"- {now:%H:%M} {action}: {text} <!-- {stamp} -->\n")
