"""Sets up `.venv` in this checkout and runs something in it. It needs only Python.

python tools/run.py demo            any agentlife command
python tools/run.py test [ARGS]     the tests; ARGS go to pytest
python tools/run.py check           ruff, strict mypy and the import rules
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
OLD_DSH = "deepseek-harness-runtime-bin==0.1.5rc1"
PNPM = "pnpm@10"  # `dsh plugin add` does not work with 9.


def program(name: str, environment: Path = VENV) -> str:
    return str(environment / ("Scripts" if os.name == "nt" else "bin") / name)


def run(*command: str, cwd: Path | None = ROOT) -> None:
    if status := subprocess.call(command, cwd=cwd):
        sys.exit(status)


def install(environment: Path, *wanted: str) -> None:
    """Once, and again whenever the dependencies change."""
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr(wanted).encode()).hexdigest()
    done = environment / f"installed-{state[:16]}"
    if not done.exists():
        print(f"Installing {wanted[-1]} into {environment} ...", file=sys.stderr)
        if not (environment / "pyvenv.cfg").exists():
            venv.create(environment, with_pip=True)
        run(
            program("python", environment),
            "-m",
            "pip",
            "install",
            "-qq",
            "--disable-pip-version-check",
            *wanted,
        )
        done.touch()


def add_pnpm() -> None:
    """Put pnpm on PATH for the tests of the bundle."""
    folder = VENV / "pnpm"
    if not (npm := shutil.which("npm")):
        print("There is no `npm` on PATH to fetch pnpm, which the bundle's tests need.", file=sys.stderr)
    elif not (folder / "node_modules" / ".bin").exists():
        run(npm, "install", "--loglevel=error", "--no-audit", "--no-fund", "--prefix", str(folder), PNPM)
    os.environ["PATH"] = f"{folder / 'node_modules' / '.bin'}{os.pathsep}{os.environ['PATH']}"


def main(job: str = "--help", *arguments: str) -> None:
    if job not in ("test", "check"):
        install(VENV, "-e", ".")
        run(program("agentlife"), job, *arguments, cwd=None)
        return
    install(VENV, "-e", ".[test]")
    # The tests start many processes, which must not each compile the package where Python may not cache it.
    run(program("python"), "-m", "compileall", "-q", "agentlife")
    if job == "check":
        for tool, *options in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]):
            run(program(tool), *options)
        return
    if "DSH_OLD_BIN" not in os.environ:
        install(VENV / "old-dsh", OLD_DSH)
        os.environ["DSH_OLD_BIN"] = program("dsh", VENV / "old-dsh")
    add_pnpm()
    os.environ["PYTHONUTF8"] = "1"  # The tests read their own files without naming an encoding.
    if not shutil.which("chromium"):
        print("There is no `chromium` on PATH, so the browser tests are skipped.", file=sys.stderr)
    run(program("python"), "-m", "pytest", "-q", "-n", "auto", "--dist", "loadfile", *arguments)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("agentlife needs Python 3.11 or later.")
    main(*sys.argv[1:])
