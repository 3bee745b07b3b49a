import pytest

LINES = [
    "ฉันแพ้กุ้งและอาหารทะเล",
    "น้องสาวทำงานที่โรงพยาบาลเชียงใหม่",
    "毎朝コーヒーを飲んでから散歩します",
    "むすめはひまわりがすきです",
    "ຂ້ອຍມັກກິນເຂົ້າໜຽວ",
    "ကျွန်တော်မန္တလေးမှာနေတယ်",
    "ខ្ញុំរស់នៅភ្នំពេញ",
    "여동생은 부산에서 일해요",
    "ใช้Obsidianจดบันทึก",
]


@pytest.fixture(autouse=True)
def notes(write):
    write("topics/life.md", "".join(f"- {line}\n" for line in LINES))


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("อาหารทะเล", 0),
        ("กุ้ง", 0),
        ("โรงพยาบาล", 1),
        ("コーヒー", 2),
        ("散歩", 2),
        ("ひまわり", 3),
        ("ເຂົ້າໜຽວ", 4),
        ("မန္တလေး", 5),
        ("ភ្នំពេញ", 6),
        ("부산", 7),
        ("obsidian", 8),
        ("บันทึก", 8),
    ],
)
def test_a_word_is_found_in_the_middle_of_a_line_without_spaces(agent, query, line):
    best = agent.recall(query)[0]
    assert (best.text, best.why) == (LINES[line], f"words: {query}")


@pytest.mark.parametrize("query", ["จักรยาน", "ビール", "ផ្សារ"])
def test_shared_letters_are_no_match(agent, query):
    assert agent.recall(query) == []


@pytest.mark.parametrize(("message", "line"), [("น้องสาวทำงานที่ไหน", 1), ("おすすめのコーヒーを教えて", 2)])
def test_a_message_brings_its_line(agent, message, line):
    agent.prompt("Hello", session="s")
    block = agent.prompt(message, session="s").block
    assert [text for text in LINES if text in block] == [LINES[line]]
