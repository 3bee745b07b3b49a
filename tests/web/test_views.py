"""What the page's routes answer, without a browser."""

import html
import json
import re
import shutil
from pathlib import Path

import pytest
from support.mock_model import MockModel

from agentlife.hosts.web.api import VIEWS, handle


@pytest.fixture
def get(agent):
    def ask(route, **query):
        response = handle(agent, "GET", route, query, b"")
        assert response.status == 200, response.body
        return response.body.decode()

    return ask


@pytest.fixture
def post(agent):
    def send(route, cwd="", **form):
        response = handle(agent, "POST", route, {"cwd": str(cwd)}, json.dumps(form))
        return json.loads(response.body) | {"status": response.status}

    return send


@pytest.mark.parametrize("language", ["en", "zh"])
def test_looking_writes_nothing_and_calls_no_model(agent, home, clock, get, language):
    shutil.copytree(Path(__file__).parents[2] / "sample_home", home, dirs_exist_ok=True)
    clock.advance(days=40)
    agent.tick()
    agent.observe("My sister Mei lives in Chengdu.", "Say hello from me.", session="s")
    agent.forget("peanuts")
    clock.advance(days=2)

    def files():
        return {
            path: (path.read_bytes(), path.stat().st_mtime_ns) for path in home.rglob("*") if path.is_file()
        }

    with MockModel() as model:
        agent.set("language", language)
        agent.set("model.url", model.url)
        before = files()
        for route in ("", "version", "bar", *VIEWS):
            assert 'id="view-fault"' not in get(route)
            get(
                route,
                q="logic",
                message="dinner?",
                page="9" * 5000,
                day="0001-01-01",
                private="1",
                closed="1",
            )
        for found in (*agent.memories(all_projects=True), *agent.recall("Hangzhou")):
            assert 'id="details"' in get("memory", open=found.id)
        assert files() == before and not model.requests


def test_what_is_forgotten_shows_only_in_the_trash(agent, clock, get, post):
    agent.observe("I am allergic to walnuts.", "No walnuts, then.", session="s")
    [memory] = agent.memories()
    clock.advance(days=1)
    agent.tick()
    query = {"day": "2026-11-03", "open": memory.id, "q": "allergic"}
    assert {"home", "memory", "changes", "prompt"} <= {v for v in VIEWS if "walnuts" in get(v, **query)}
    post("forget", id=memory.id)
    assert [view for view in VIEWS if "walnuts" in get(view, **query)] == ["trash"]
    post("forget", id=memory.id, purge="1")
    assert "walnuts" not in get("trash")


def test_a_typed_secret_is_masked(write, get):
    secret = "sk-" + "a1B2c3D4" * 5
    write("core.md", f"- The key is {secret}\n")
    write("diary/2026-11-02.md", f"The key is {secret}\n")
    assert not [view for view in VIEWS if secret in get(view)]
    assert "core.md:1" in get("settings")


def test_the_private_diary_is_shown_only_on_request(write, get):
    write("diary/2026-11-02.md", "We talked about mint.\n")
    write("diary/private/2026-11-02.md", "I was a little jealous.\n")
    assert not [view for view in VIEWS if "jealous" in get(view, q="little")]
    assert "jealous" in get("diary", private="1")


@pytest.mark.parametrize(
    "path",
    ["core.md", "AGENT.md", "config.yaml", "state.json", "log/2026-11-03.md", "diary/private/a.md"],
)
def test_the_version_follows_each_kind_of_file(write, get, path):
    write(path, "{}")
    before = get("version", private="1")
    assert get("version", private="1") == before
    write(path, "{ }")
    assert get("version", private="1") != before


def test_long_lists_are_paged(write, get):
    write("topics/many.md", "".join(f"- Fact number {n}.\n" for n in range(100)))
    pages = [get("memory", page=str(number)) for number in (1, 2, 3)]
    assert [sum(f"Fact number {n}." in page for page in pages) for n in range(100)] == [1] * 100


def test_goals_and_the_diary_can_be_steered(agent, get, post, home):
    post("add-goal", text="Ask how the exam went.")
    [goal] = agent.goals.list()
    assert "exam went" in get("goals") and "exam went" not in get("goals", closed="1")
    post("let-go", id=goal.id)
    assert "exam went" not in get("goals") and "exam went" in get("goals", closed="1")

    assert "nothing" in post("write-diary")["note"]
    agent.observe("I repotted the basil today.", "It will like the room.", session="s")
    post("write-diary")
    assert (home / "diary/2026-11-03.md").exists() and 'id="d-2026-11-03"' in get("diary")


def test_reminders_and_a_failed_delivery_are_shown(agent, clock, write, get, post, monkeypatch):
    monkeypatch.delenv("NO_SUCH_HOOK", raising=False)
    write("config.yaml", "life:\n  reminders: on\n  notify: {desktop: false, webhook: $NO_SUCH_HOOK}\n")
    write("reminders.md", "- 2026-11-03 15:00 — Water the mint.\n")
    agent.tick()
    assert "Water the mint." in get("goals") and "Send again" not in get("goals")
    clock.advance(hours=1)
    agent.tick()
    [failed] = agent.reminders.deliveries()
    assert "Send again" in get("goals")
    assert post("resend", id=failed.id)["note"]


def test_a_space_is_seen_and_edited_only_from_its_folder(agent, repo, get, post, home):
    work = repo("client")
    assert post("set", name="spaces", value="job: [client]")["status"] == 200
    post("remember", work, text="The launch is in March.")
    post("save-persona", work, layer="project", text="Be brief.", digest="")
    assert "launch" in get("memory", cwd=str(work)) and "launch" not in get("memory")
    assert (home / "spaces/job/personas/client.md").read_text() == "Be brief."


def test_every_setting_has_a_label_and_can_be_saved_as_it_is_shown(agent, get, post):
    agent.set("projects", {"my garden": "C:\\notes\\garden"})
    agent.set("life.reading.subjects", ["no", "tea: green"])
    before, shown = agent.home.settings, get("settings")
    names = re.findall(r'id="field-([\w.]+)"', shown)
    assert len(names) > 50 and set(names) <= set(agent.home.language.data("web_settings"))
    for name, text in re.findall(r'(?s)<textarea id="field-([\w.]+)".*?>(.*?)</textarea>', shown):
        assert post("set", name=name, value=html.unescape(text))["status"] == 200
    assert agent.home.settings == before


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        (
            "ignored",
            'C:\\new\\temp\r\n"D:\\Clients, old"\n\n- ~/群 #2 \n12',
            ["C:\\new\\temp", "D:\\Clients, old", "~/群 #2", "12"],
        ),
        ("ignored", "[a, b]", ["a", "b"]),
        ("ignored", "[old] chats\nb", ["[old] chats", "b"]),
        ("ignored", "", []),
        (
            "projects",
            "app: C:\\code\\app #1\n花园：~/花园\nb:D:\\b",
            {"app": "C:\\code\\app #1", "花园": "~/花园", "b": "D:\\b"},
        ),
        (
            "spaces",
            "work: [C:\\a, b]\nplay: club\nhome:\n  - x #1\n  - y",
            {"work": ["C:\\a", "b"], "play": ["club"], "home": ["x #1", "y"]},
        ),
    ],
)
def test_a_list_typed_one_entry_a_line_is_a_list(agent, write, post, name, typed, value):
    write("config.yaml", "ignored: [old]\n")
    assert post("set", name=name, value=typed)["status"] == 200
    assert getattr(agent.home.settings, name) == value


def test_the_bar(agent, write, get, post):
    write("config.yaml", "langauge: zh\nfading:\n  inbox_lines: 2\n")
    for text in ("Keeps bees.", "Rides a red bicycle."):
        agent.remember(text)
    bar = json.loads(get("bar"))
    assert [gauge["label"] for gauge in bar["gauges"]] == ["Mood", "Closeness", "Energy"]
    assert (bar["memories"], bar["hint"]) == ("Memories: 2 · Messages: 0", "2 in the inbox")
    assert bar["problem"].startswith("config.yaml:1")
    assert post("poke")["note"]
    write("config.yaml", "mood: off\n")
    assert json.loads(get("bar"))["gauges"] == []


def test_a_broken_file_is_named_and_the_page_still_works(write, get):
    write("core.md", "- Keeps bees.\n")
    for path in (
        "state.json",
        "config.yaml",
        "goals.md",
        "reminders.md",
        "diary/2026-11-02.md",
        "notes/a.md",
    ):
        write(path, b"{\xff: [")
    assert not [view for view in VIEWS if 'id="view-fault"' in get(view)]
    assert "state.json" in get("settings") and "Keeps bees." in get("memory")


@pytest.mark.parametrize(
    ("route", "form"),
    [
        ("set", {"name": "prompt.budget", "value": "many"}),
        ("set", {"name": "prompt.budget", "value": "-1"}),
        ("set", {"name": "fading.pace", "value": "nan"}),
        ("set", {"name": "projects", "value": "a: [b"}),
        ("set", {"name": "persona", "value": "x"}),
        ("save-persona", {"layer": "../outside.md", "text": "x"}),
        ("set-up", {"language": "xx"}),
        ("remember", {"text": 5}),
        ("forget", {}),
        ("let-go", {}),
        ("resend", {"id": "none"}),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(post, home, route, form):
    answer = post(route, **form)
    assert answer["status"] == 400 and answer["error"]
    assert [path.name for path in home.iterdir()] == ["format.json"]


def test_mood_has_a_face_and_can_be_reset(agent, write, get, post):
    write("core.md", "- Keeps bees.\n")
    write("state.json", '{"mood": 10, "closeness": 70, "emotions": {"sad": 80}}')
    assert json.loads(get("bar"))["face"] == "(;_;)" and "(;_;)" in get("home")
    post("reset-mood")
    feeling = agent.mood.now()
    assert (feeling.mood, feeling.closeness) == (60, 70) and "sad" not in feeling.summary


def test_a_private_entry_without_a_public_one_and_the_shelf(write, get):
    write("diary/private/2026-11-02.md", "Only this.\n")
    write("books/Walden.txt", "I went to the woods.")
    assert "Only this." in get("diary", private="1") and "Walden" in get("books")


def test_the_persona_page_shows_a_cloned_file_as_a_layer_of_its_own(get, write, repo):
    write("AGENT.md", "## Rules\nAsk first.\n")
    (shop := repo("shop")).joinpath("AGENT.md").write_text("## Rules\nBe terse.\n")
    page = get("persona", cwd=str(shop))
    assert all(words in page for words in ("Ask first.", "Be terse.", "Repository, adds only"))
    assert "adds only" not in get("persona")


def test_remembering_on_the_page_says_what_was_replaced(post):
    post("remember", text="Lives in Leeds.")
    assert "Lives in Leeds." in post("remember", text="Lives in York.")["note"]
