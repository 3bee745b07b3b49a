import json
from collections import Counter
from random import Random

from support.mock_model import MockModel
from support.site import encyclopedia

from agentlife.features.reading.interests import in_turn

DIGEST = json.dumps({"summary": "A page.", "feeling": "Glad.", "interest": 50, "importance": 50})


def reading(**settings):
    return {"reading": {"enabled": True, "pages": 1} | settings}


def searches(agent):
    return [action for action in agent.space().life.actions.recent(30) if action.speaker == "search"]


def test_weights_decide_how_often_an_interest_comes_first(start):
    agent = start(reading(subjects=["owls", "moths", "jazz"], weights={"Owls": 3, "jazz": 0, "tides": 0}))
    view = agent.space().view
    orders = [[i.name for i in in_turn(view, [], "", Random(seed))] for seed in range(400)]
    first = Counter(order[0] for order in orders)
    assert first.keys() == {"owls", "moths"} and 2.3 < first["owls"] / first["moths"] < 4
    assert not {"jazz", "tides"} & {name for order in orders for name in order}


def test_an_interest_rests_even_though_the_model_finds_new_subjects_in_it(start, site, clock):
    site.routes["/w/api.php"] = encyclopedia
    subjects = ["neap range", "eye feathers", "paper folds", "spring bores"]
    answers = [answer for s in subjects for answer in (json.dumps({"subjects": [s]}), DIGEST)]
    with MockModel(*answers) as model:
        agent = start(reading(subjects=["sea", "owls"], weights={"sea": 2}))
        agent.set("model.url", model.url)
        for hours in (3, 3, 24, 0):
            agent.space().life.tick()
            clock.advance(hours=hours)
    within = [search.get("within") for search in searches(agent)]
    assert [search.get("about") for search in searches(agent)] == subjects
    assert set(within[:2]) == {"sea", "owls"} and within[2] not in within[:2] and within[3] == "sea"


def test_the_model_adds_an_interest_which_goes_with_the_memory_that_led_to_it(start, site, clock):
    site.routes["/w/api.php"] = encyclopedia
    ideas = {"hawk hoods": "leatherwork", "saddle stitch": "my sister's job"}
    answers = [a for s, idea in ideas.items() for a in (json.dumps({"subjects": [s], "next": idea}), DIGEST)]
    agent = start(reading())
    agent.observe("I like falconry.")
    with MockModel(*answers) as model:
        agent.set("model.url", model.url)
        for _ in ideas:
            clock.advance(hours=3)
            agent.space().life.tick()
    assert [(s.get("within"), s.get("next")) for s in searches(agent)] == [
        ("falconry", "leatherwork"),
        ("leatherwork", ""),
    ]
    agent.forget(agent.memories()[0].id)
    assert agent.space().view.current(searches(agent)) == [] and not agent.space().life.reading_notes()
