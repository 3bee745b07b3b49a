"""The repository as a bundle: `dsh plugin add` with real pnpm, and what DSH then does at its start."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import httpx
import pytest
from support.dsh import PATIENT_MS, SdkDsh, WebDsh

ROOT = Path(__file__).parents[2]
PYTHON = Path(sys.executable).resolve()
"""Outside the tests' environment, so it has no agentlife."""
AGENTLIFE = Path(sys.executable).with_name("agentlife")
PNPM = shutil.which("pnpm")
pytestmark = pytest.mark.skipif(not PNPM or os.name == "nt", reason="needs pnpm 10, and symbolic links")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit(folder):
    for step in (["init"], ["add", "."], ["commit", "-m", "all"]):
        run("git", "-c", "user.name=t", "-c", "user.email=t@t.invalid", *step, cwd=folder)
    return f"git+{folder.as_uri()}#{run('git', 'rev-parse', 'HEAD', cwd=folder).strip()}"


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed")
    run(PNPM, "pack", "--pack-destination", folder, cwd=ROOT)
    return next(folder.glob("*.tgz"))


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    for name in ("agentlife", "sample_home"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("package.json", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def plugin(box, profile, *words):
    run(box.dsh, "plugin", "--profile", profile, *words, env=box.env | {"PATH": os.environ["PATH"]})
    patch = [{"id": "agentlife-bundle", "config": {"waitMs": PATIENT_MS}}]
    (box.dsh_home / "profiles" / profile / "cordis.patch.yml").write_text(json.dumps(patch))


def put_on_path(box, **programs):
    """Leave only these programs on the user's PATH."""
    box.env["PATH"] = str(box.root / "bin")
    (box.root / "bin").mkdir(exist_ok=True)
    for name, target in programs.items():
        (box.root / "bin" / name).symlink_to(target)


def outcome(dsh, session):
    """What `/agentlife` says once the set-up is over."""
    dsh.say("anyone there?", session=session)

    def said():
        text = dsh.command("/agentlife", session)["text"]
        return "setting itself up" not in text and text

    return dsh.wait_for(said, "the set-up")


def remembers(dsh, session):
    dsh.box.write("core.md", "- Owns a green kayak.\n")
    dsh.wait_for(dsh.worker, "the worker")
    return dsh.say("hello", session).text.count("Owns a green kayak.") == 1


def mounted(dsh):
    rows = (
        "[...ctx.get('loader').entries()].filter((row) => row.options.name.endsWith('agentlife/plugin.mjs'))"
    )
    return dsh.js(f"return {rows}.map((row) => row.options.id)")


def doctor(box):
    report = json.loads(box.agentlife("doctor", "--json", check=False).stdout)
    return report["dsh"]["installed"], [problem["message"] for problem in report["problems"]]


def test_the_bundle_has_the_version_of_the_package():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((ROOT / "package.json").read_text())["version"] == version


def test_a_private_environment_from_a_git_url_through_upgrades_to_removal(box, repository):
    put_on_path(box, python3=PYTHON)
    # The dependencies are borrowed, to need no network. That does not bring the checkout's own entry along.
    box.env["PYTHONPATH"] = sysconfig.get_path("purelib")
    box.env |= {"PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    (box.dsh_home / ".gitignore").write_text("plugins/\n*.mjs\n")
    plugin(box, "sdk", "add", commit(repository))
    with SdkDsh(box, wait_ms=None) as dsh:
        [command] = shlex.split(outcome(dsh, "first").splitlines()[1])
        assert remembers(dsh, "s1")
    assert box.dsh_home / "agentlife-bundle" in Path(command).parents
    assert "<memory" in run(command, "demo", env=box.env)
    assert doctor(box) == (True, [])
    run(command, "install", env=box.env, stdin=subprocess.DEVNULL)
    assert not (box.dsh_home / "cordis.patch.yml").exists()

    words = repository / "agentlife/lang/en/dsh.toml"
    words.write_text(words.read_text().replace("No memory was added", "Upgraded, and none was added"))
    plugin(box, "sdk", "add", commit(repository))
    box.env["PIP_NO_BUILD_ISOLATION"] = "1"  # Now pip needs the network.
    with SdkDsh(box, wait_ms=None) as dsh:
        assert "the earlier version is running" in outcome(dsh, "second")
        assert remembers(dsh, "s2")
    box.env["PIP_NO_BUILD_ISOLATION"] = "0"
    with SdkDsh(box, wait_ms=None) as dsh:
        assert "is set up" in outcome(dsh, "third")
        dsh.wait_for(dsh.worker, "the worker")
        assert "Upgraded" in dsh.command("/given", "third")["text"]

    assert "dsh plugin --profile sdk remove dsh-agentlife" in box.agentlife("uninstall", check=False).stderr
    plugin(box, "sdk", "remove", "dsh-agentlife")
    assert doctor(box) == (False, [])
    box.agentlife("uninstall")
    assert not box.plugin.exists()
    assert "kayak" in box.read("core.md")


def test_without_python_it_says_how_and_then_uses_an_installed_agentlife(release, box, tarball):
    box.dsh = release
    put_on_path(box)
    plugin(box, "sdk", "add", tarball)
    with SdkDsh(box, wait_ms=None) as dsh:
        assert "Install Python" in outcome(dsh, "first")
        assert "Install Python" in dsh.stderr

    put_on_path(box, python3=PYTHON, agentlife=AGENTLIFE)
    with SdkDsh(box, wait_ms=None) as dsh:
        assert remembers(dsh, "s1")
    assert not (box.dsh_home / "agentlife-bundle" / "env").exists()

    # From now on the very first turn has memory, with no search for Python.
    box.env["PATH"] = ""
    with SdkDsh(box, wait_ms=None) as dsh:
        assert "Owns a green kayak." in dsh.say("hello", "s2").text

    box.agentlife("install")
    with SdkDsh(box) as dsh:
        assert remembers(dsh, "s3")
        assert mounted(dsh) == ["agentlife"]
    assert box.faults() == []


def test_an_older_agentlife_is_passed_over_and_a_failed_set_up_names_its_log(box, repository):
    put_on_path(box, python3=PYTHON, agentlife=AGENTLIFE)
    box.env["PIP_NO_INDEX"] = "1"
    project = repository / "pyproject.toml"
    project.write_text(project.read_text().replace('\nversion = "', '\nversion = "9'))
    plugin(box, "sdk", "add", commit(repository))
    log = box.dsh_home / "agentlife-bundle" / "setup.log"
    with SdkDsh(box, wait_ms=None) as dsh:
        assert f"set-up failed. The cause is at the end of {log}" in outcome(dsh, "first")
        assert not dsh.worker()
    assert "is older than the bundle" in log.read_text()


def test_both_ways_together_mount_it_once_with_its_browser_half(box, tarball):
    put_on_path(box, python3=PYTHON, agentlife=AGENTLIFE)
    plugin(box, "web", "add", tarball)

    def check(dsh):
        dsh.wait_for(dsh.worker, "the worker")
        with httpx.Client(trust_env=False, timeout=90, follow_redirects=True) as client:
            assert "dsh-agentlife/client.js" in client.get(dsh.url).text
            bar = f"{dsh.origin}/api/agentlife?route=bar"
            dsh.wait_for(lambda: "memories" in client.get(bar).text, "the status bar")

    with WebDsh(box, wait_ms=None) as dsh:
        check(dsh)
        box.agentlife("install")  # This profile takes up a new row while it runs.
        dsh.wait_for(lambda: mounted(dsh) == ["agentlife"], "the installed row alone")
        check(dsh)
    with WebDsh(box, wait_ms=None) as dsh:
        check(dsh)
        assert mounted(dsh) == ["agentlife"]
    assert box.faults() == []
