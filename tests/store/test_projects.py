"""Which folders are one project, with real git repositories."""

import random
import shutil

import pytest
from support.machines import Clones, git

from agentlife import Agent, AgentlifeError

RULE = "Deploys go through the blue gateway."


@pytest.fixture
def make(repo):
    def make(name, remote=""):
        git(folder := repo(name), "commit", "--allow-empty", "-m", name)
        if remote:
            git(folder, "remote", "add", "origin", remote)
        return folder

    return make


@pytest.fixture
def elsewhere(tmp_path, clock):
    """Open another machine's home, with what these homes hold copied into it as a cloud drive would."""

    def open_copy(*homes):
        for home in homes:
            shutil.copytree(home, tmp_path / "other machine", dirs_exist_ok=True)
        return Agent.open(tmp_path / "other machine", now=clock)

    return open_copy


def knows(agent, folder):
    return RULE in agent.prompt("hi", cwd=folder).block


def teach(agent, folder, rule=RULE):
    return agent.remember(rule, to="project", cwd=folder).path


@pytest.mark.parametrize(
    "remotes", [("git@example.org:acme/api.git", "https://example.org/zenith/api"), ("", "")]
)
def test_namesakes_are_apart_on_every_machine(agent, home, make, elsewhere, remotes):
    acme, zenith = make("acme/api", remotes[0]), make("zenith/api", remotes[1])
    assert teach(agent, acme) == "projects/api.md"
    agent.observe("the gateway is called kestrel", "Noted.", session="s", cwd=acme)
    assert teach(agent, zenith, "Uses make.") == "projects/zenith-api.md"
    for one in (agent, elsewhere(home)):
        assert not knows(one, zenith) and knows(one, acme)
        assert not one.recall("kestrel", cwd=zenith)
    assert not agent.problems()


def test_any_number_of_namesakes_get_a_file_each(agent, make):
    assert len({teach(agent, make(f"{n}/src/app")) for n in range(4)}) == 4


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/acme/api",
        "https://me:p%40ss@example.org/Acme/API.git/",
        "ssh://git@example.org:2222/acme/api.git",
        "example.org:acme/api",
    ],
)
def test_one_remote_however_it_is_reached(agent, home, make, elsewhere, url):
    teach(agent, make("one", "git@example.org:acme/api.git"))
    teach(other := elsewhere(home), two := make("two", url), "Uses make.")
    assert knows(other, two)
    assert "p%40ss" not in "".join(path.read_text() for path in other.home.root.glob("repositories/*"))


def test_clones_worktrees_and_copies_of_a_repository_without_a_remote(agent, home, make, elsewhere, tmp_path):
    teach(agent, app := make("app"))
    git(tmp_path, "clone", app, "clone")
    git(app, "worktree", "add", tmp_path / "tree")
    copy = shutil.copytree(app, tmp_path / "laptop/app")
    assert knows(agent, tmp_path / "clone") and knows(agent, tmp_path / "tree")
    assert knows(elsewhere(home), copy)
    assert knows(agent, app.rename(tmp_path / "renamed"))


def test_a_first_commit_that_comes_later_still_counts(agent, home, repo, elsewhere, tmp_path):
    teach(agent, app := repo("app"))
    git(app, "commit", "--allow-empty", "-m", "start")
    agent.observe("committed", "Good.", cwd=app)
    assert knows(elsewhere(home), shutil.copytree(app, tmp_path / "laptop/app"))


@pytest.mark.parametrize("with_remotes", [True, False])
def test_two_repositories_from_one_template_are_apart(agent, make, tmp_path, with_remotes):
    template = make("template")
    for client in ("acme", "zenith"):
        shutil.copytree(template, tmp_path / client / "api")
        if with_remotes:
            git(tmp_path / client / "api", "remote", "add", "origin", f"git@example.org:{client}/api")
    teach(agent, tmp_path / "acme/api")
    assert not knows(agent, tmp_path / "zenith/api") and not knows(agent, template)


@pytest.mark.parametrize("together", [False, True])
def test_clones_of_a_starter_part_when_each_gets_its_own_remote(agent, home, make, elsewhere, together):
    starter = "git@example.org:vercel/starter"
    acme, zenith = make("acme-shop", starter), make("zenith-blog", starter)
    for folder in (acme, zenith)[: 1 + together]:
        agent.observe("set up the bakery theme", "Done.", cwd=folder)
    git(acme, "remote", "set-url", "origin", "git@example.org:acme/shop")
    teach(agent, acme)
    assert not knows(agent, zenith)
    git(zenith, "remote", "set-url", "origin", "git@example.org:zenith/blog")
    teach(agent, zenith, "Uses make.")
    assert together or agent.recall("bakery", cwd=acme)
    for one in (agent, elsewhere(home)):
        assert knows(one, acme) and not knows(one, zenith) and not one.problems()
        assert not knows(one, make(f"{id(one)}/starter", starter))


@pytest.mark.parametrize(
    ("ssh", "https"),
    [
        ("git@ssh.dev.example.org:v3/acme/p/api", "https://acme@dev.example.org/acme/p/_git/api"),
        ("ssh://git@example.org:7999/p/api.git", "https://example.org/scm/p/api.git"),
    ],
)
def test_hosts_whose_two_addresses_differ(agent, make, ssh, https):
    teach(agent, make("one", ssh))
    assert knows(agent, make("two", https))


def test_another_repository_at_the_same_path_is_another_project(agent, make):
    teach(agent, app := make("app", "git@example.org:acme/app"))
    shutil.move(app, app.with_name("gone"))
    assert not knows(agent, make("app", "git@example.org:zenith/app"))


def test_memory_and_space_follow_a_new_or_renamed_remote(agent, home, write, make, elsewhere):
    write("config.yaml", "spaces: {work: [billing]}")
    teach(agent, folder := make("src/code", "git@example.org:acme/billing"))
    git(folder, "remote", "set-url", "origin", "git@example.org:acme/invoices")
    assert knows(agent, folder)
    assert teach(agent, folder, "Uses make.") == "spaces/work/projects/billing.md"
    other = elsewhere(home)
    assert knows(other, make("new", "git@example.org:acme/invoices"))
    assert knows(other, make("old", "git@example.org:acme/billing"))
    teach(agent, bare := make("notes"))
    git(bare, "remote", "add", "origin", "git@example.org:me/second-brain")
    assert knows(agent, bare)


def test_an_ignored_project_stays_so_with_a_new_remote_and_leaves_no_trace(agent, home, write, make):
    write("config.yaml", "ignored: [bridge]")
    agent.observe("I live in Leeds.", "OK", cwd=(folder := make("code", "git@example.org:me/bridge")))
    git(folder, "remote", "set-url", "origin", "git@example.org:me/relay")
    agent.observe("I live in York.", "OK", cwd=folder)
    line = b'{"id": 1, "time": "2026-10-01T09:00", "speaker": "user", "text": "I live in Hull."}'
    with pytest.raises(AgentlifeError, match="ignored"):
        agent.import_chat([line], cwd=folder)
    assert {path.name for path in home.iterdir()} == {"config.yaml", "format.json"}


def test_a_file_of_an_earlier_release_goes_to_the_first_repository_of_its_name(agent, write, make):
    write("projects/api.md", f"- {RULE}\n")
    assert knows(agent, make("acme/code", "git@example.org:acme/api"))
    assert not agent.problems()
    assert not knows(agent, make("zenith/code", "git@example.org:zenith/api"))
    (problem,) = map(agent.home.language.explain, agent.problems())
    assert problem.startswith("projects/api.md") and "projects/zenith-api.md" in problem
    write("projects/zenith-api.md", "")
    assert not agent.problems()


@pytest.mark.parametrize("setting", ["spaces: {work: [%s]}", "ignored: [%s]"])
def test_a_worktree_is_in_the_space_of_its_repository(agent, home, write, make, tmp_path, setting):
    write("config.yaml", setting % (tmp_path / "clients").as_posix())
    git(make("clients/acme"), "worktree", "add", tmp_path / "trees/fix")
    for folder in (tmp_path / "trees/fix", make("trees/fix/vendored")):
        agent.observe("the gateway is called kestrel", "Noted.", cwd=folder)
    assert not (home / "log").exists()
    assert (home / "spaces/work/log").exists() == setting.startswith("spaces")


def test_a_folder_named_in_the_settings_names_its_worktrees_too(agent, write, make, tmp_path):
    git(folder := make("code"), "worktree", "add", tmp_path / "tree")
    write("config.yaml", f"projects: {{thesis: {folder.as_posix()}}}")
    assert teach(agent, tmp_path / "tree") == "projects/thesis.md"


def test_namesakes_that_two_machines_meet_before_they_sync_leak_nothing(make, tmp_path, clock):
    machines = Clones(tmp_path, clock)
    acme, zenith = (make(f"{client}/api", f"git@example.org:{client}/api") for client in ("acme", "zenith"))
    assert teach(machines.a, acme) == teach(machines.b, zenith, "Uses make.")
    machines.sync()
    for agent in (machines.a, machines.b):
        assert not knows(agent, zenith)
        assert teach(agent, acme) == "projects/acme-api.md"
        (problem,) = map(agent.home.language.explain, agent.problems())
        assert (
            problem.startswith("projects/api.md")
            and "projects/acme-api.md, projects/zenith-api.md" in problem
        )


def test_a_broken_list_is_named_and_never_overwritten(agent, home, make, elsewhere):
    teach(agent, folder := make("app"))
    (listed,) = home.glob("repositories/*.json")
    listed.write_bytes(b"\xef\xbb\xbf" + listed.read_bytes().replace(b"\n", b"\r\n"))
    assert not agent.problems()
    listed.write_text("[{")
    teach(agent, make("other"))
    assert listed.read_text() == "[{" and knows(agent, folder)
    assert [problem.key for problem in agent.problems()] == ["store.bad_repositories"]
    assert not knows(elsewhere(home), make("zenith/app"))


def test_checkouts_are_one_project_exactly_if_they_have_one_remote(agent, tmp_path):
    chance, paths = random.Random(14), {}
    for number in range(40):
        remote = f"{chance.choice('abc')}/{chance.choice(['api', 'web', 'a-api'])}"
        (folder := tmp_path / f"{number}/.git").mkdir(parents=True)
        (folder / "config").write_text(f'[remote "origin"]\n\turl = git@example.org:{remote}.git\n')
        path = teach(agent, folder.parent)
        assert paths.setdefault(remote, path) == path
    assert len(set(paths.values())) == len(paths) == 9
