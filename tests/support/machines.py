"""Two machines with one home between them, carried by real git or by a stand-in for a cloud drive."""

import re
import subprocess

from agentlife import Agent

COPY_NAMES = [
    "{stem} (Ann's conflicted copy 2026-11-03 {n}){ending}",
    "{stem}.sync-conflict-20261103-{n:06}-AAAAAAA{ending}",
    "{stem}-DESKTOP-7Q2X9LM-{n}{ending}",
    "{stem}-NSConflict-{n}{ending}",
]


def is_conflict_copy(path):
    return bool(re.match("(?i)(?!archive/conflicts/).*(conflict|DESKTOP)", path))


def git(folder, *arguments, check=True):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"]
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], capture_output=True, encoding="utf-8")
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout


def contents(root):
    paths = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def save(agent, path, text):
    (agent.home.root / path).parent.mkdir(parents=True, exist_ok=True)
    (agent.home.root / path).write_bytes(text if isinstance(text, bytes) else text.encode())


def read(agent, path):
    return (agent.home.root / path).read_bytes().decode()


def texts(agent):
    return sorted(memory.text for memory in agent.memories())


class Clones:
    def __init__(self, folder, clock):
        self.remote = folder / "remote.git"
        git(folder, "init", "--bare", "-q", self.remote)
        self.a = Agent.open(folder / "家 a", now=clock)
        self.a.sync.init_git()
        git(self.a.home.root, "remote", "add", "origin", self.remote)
        self.sync(self.a)
        git(folder, "clone", "-q", self.remote, folder / "b")
        self.b = Agent.open(folder / "b", now=clock)

    def sync(self, *agents):
        for agent in agents or (self.a, self.b, self.a):
            agent.sync.run()


class Drive:
    """The first version to reach the server keeps the name. The other becomes a conflict copy."""

    def __init__(self, folder, clock):
        self.a, self.b = (Agent.open(folder / name, now=clock) for name in ("家 a", "b"))
        self.server, self.known, self.copies = {}, {self.a: {}, self.b: {}}, 0

    def carry(self, agent):
        root, known = agent.home.root, self.known[agent]
        local = contents(root)
        for path in sorted(local.keys() | known.keys()):
            mine, was, theirs = local.get(path), known.get(path), self.server.get(path)
            if mine in (was, theirs) or (mine is None and theirs != was):
                continue
            if mine is None:
                del self.server[path]
            elif theirs in (was, None):
                self.server[path] = mine
            else:
                self.copies += 1
                stem, dot, ending = path.rpartition(".")
                name = COPY_NAMES[self.copies % len(COPY_NAMES)]
                self.server[name.format(stem=stem, n=self.copies, ending=dot + ending)] = mine
        for path in local.keys() - self.server.keys():
            (root / path).unlink()
        for path, data in self.server.items():
            if local.get(path) != data:
                save(agent, path, data)
        self.known[agent] = dict(self.server)

    def sync(self, *agents):
        for agent in agents or (self.a, self.b, self.a):
            self.carry(agent)
            agent.problems()  # It reads every file.
            # A tick folds the copies in. Otherwise the test says when there is one.
            if any(map(is_conflict_copy, self.server)):
                agent.tick()
            self.carry(agent)
