import json
from collections import Counter

from support.action_log import logged_actions
from support.mock_model import MockModel
from support.site import encyclopedia

DIGEST = json.dumps({"summary": "A page.", "feeling": "Glad.", "interest": 50, "importance": 50})


def reading(**settings):
    return {"reading": {"enabled": True, "pages": 1} | settings}


def searches(agent):
    return [action for action in logged_actions(agent.home.root) if action["action"] == "search"]


WEIGHTED = {"subjects": ["owls", "moths", "jazz"], "weights": {"Owls": 3, "jazz": 0, "tides": 0}}


def test_weights_decide_how_often_an_interest_comes_first(start, clock, tmp_path):
    first = Counter()
    for number in range(400):
        clock.advance(seconds=1)  # The time seeds the draw, and a new home has no interest that must rest.
        agent = start(reading(**WEIGHTED), at=tmp_path / str(number))
        agent.tools.call("life_status", {"tick": True})
        first.update(search["about"] for search in searches(agent))
    assert first.total() == 400
    assert first.keys() == {"owls", "moths"} and 2.3 < first["owls"] / first["moths"] < 4


def test_an_interest_without_weight_is_left_out_even_when_all_others_are_used_up(start, clock):
    agent = start(reading(**WEIGHTED, rounds_per_day=999) | {"pastime_hours": 0.5, "night": "07:59-08:00"})
    for _ in range(90):
        clock.advance(minutes=30)
        agent.tick()
    subjects = [search["about"] for search in searches(agent)]
    assert 10 < len(subjects) < 80 and not {"jazz", "tides"} & set(subjects)


def test_an_interest_rests_even_though_the_model_finds_new_subjects_in_it(start, site, clock):
    site.routes["/w/api.php"] = encyclopedia
    subjects = ["neap range", "eye feathers", "paper folds", "spring bores"]
    answers = [answer for s in subjects for answer in (json.dumps({"subjects": [s]}), DIGEST)]
    with MockModel(*answers) as model:
        agent = start(reading(subjects=["sea", "owls"], weights={"sea": 2}))
        agent.set("model.url", model.url)
        agent.set("diary.enabled", False)  # It would take one of the answers.
        for hours in (3, 3, 24, 0):
            agent.tick()
            clock.advance(hours=hours)
    within = [search.get("within", "") for search in searches(agent)]
    assert [search["about"] for search in searches(agent)] == subjects
    assert set(within[:2]) == {"sea", "owls"} and within[2] not in within[:2] and within[3] == "sea"


def test_the_model_adds_an_interest_which_goes_with_the_memory_that_led_to_it(start, site, clock):
    site.routes["/w/api.php"] = encyclopedia
    ideas = {"hawk hoods": "leatherwork", "saddle stitch": "my sister's job"}
    answers = [a for s, idea in ideas.items() for a in (json.dumps({"subjects": [s], "next": idea}), DIGEST)]
    agent = start(reading())
    agent.observe("I like falconry.")
    agent.set("learning.refine", False)
    with MockModel(*answers) as model:
        agent.set("model.url", model.url)
        for _ in ideas:
            clock.advance(hours=3)
            agent.tick()
    assert [(s["within"], s.get("next", "")) for s in searches(agent)] == [
        ("falconry", "leatherwork"),
        ("leatherwork", ""),
    ]
    ids = [search["id"] for search in searches(agent)]
    assert len(agent.browse.excerpts(ids)) == 2
    agent.forget(agent.memories()[0].id)
    assert agent.browse.excerpts(ids) == {} and not agent.days.reading_notes()
