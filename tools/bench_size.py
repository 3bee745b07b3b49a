"""How much there is to read: statements in the package, and functions that one call runs through.

python tools/bench_size.py [CHECKOUT ...]      by default this one; name others to compare
"""

import ast
import inspect
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def statements(package):
    """Docstrings are not counted."""
    trees = (ast.parse(path.read_text("utf-8")) for path in package.rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.stmt))
    return sum(not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)) for node in nodes)


def functions_called(package, work):
    """Return how many distinct named functions of the package run, the first time that `work` is done."""
    seen = set()

    def note(frame, event, _):
        code = frame.f_code
        is_named_function = code.co_flags & inspect.CO_OPTIMIZED and code.co_name.isidentifier()
        if event == "call" and is_named_function and code.co_filename.startswith(str(package)):
            seen.add(code)

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return len(seen)


def measure(checkout):
    sys.path.insert(0, str(checkout))
    from agentlife import Agent

    package = checkout / "agentlife"
    with tempfile.TemporaryDirectory() as folder:
        for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "DSH_HOME"):
            os.environ[name] = str(Path(folder, name))
        os.environ["AGENTLIFE_EMBEDDINGS"] = "off"
        with Agent.open(Path(folder, "home")) as agent:
            *_, kayak = map(
                agent.remember, ["Is allergic to peanuts.", "Plays the cello.", "Owns a red kayak."]
            )
            calls = {
                "observe": lambda: agent.observe("I live in Hangzhou.", "Nice.", session="a"),
                "prompt": lambda: agent.prompt("Where do I live?", session="b"),
                "forget": lambda: agent.forget(kayak.id),
            }
            counts = {name: functions_called(package, call) for name, call in calls.items()}
    print(f"{checkout}: {statements(package):,} statements; functions called: {counts}")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        for other in sys.argv[1:]:
            subprocess.run([sys.executable, __file__, other], check=True)
    else:
        measure(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parent.parent).resolve())
