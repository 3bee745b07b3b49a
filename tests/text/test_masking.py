import random
import runpy
from pathlib import Path

import pytest

from agentlife.text.masking import mask

CORPUS = runpy.run_path(str(Path(__file__).parents[2] / "tools/masking_corpus.py"))
cases, leaks = CORPUS["cases"], CORPUS["leaks"]
HEX = random.Random(1).randbytes(16).hex()
MIXED = "".join(f"{chr(97 + at)}{at % 10}{chr(90 - at)}" for at in range(12))
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{MIXED}\nabc=\n-----END RSA PRIVATE KEY-----"

SECRETS = [
    ("export SHOP_TOKEN={}", HEX, "token"),
    ("$env:API_KEY = '{}'", "abcdefgh", "token"),
    ("DB_PASS={} npm start", "letmein", "password"),
    ("PGPASSWORD={} psql", "postgres", "password"),
    ("aws_secret_access_key = {}", f"{MIXED}/x+Q", "token"),
    ('{{"user": "kim", "password": "{}", "port": 5432}}', "open sesame", "password"),
    ('{{"apiKey":"{}","n":1}}', "k93hd7s0", "token"),
    ("<password>{}</password>", "tiger", "password"),
    ("Server=db;Pwd={};Database=shop", "Xy!77abc", "password"),
    ("my password is {}.", "hunter2", "password"),
    ("my password is {}", "swordfish", "password"),
    ("my passphrase is {}", "correct horse battery staple", "password"),
    ("The password for the guest wifi is {}, by the way", "Sunny#Day", "password"),
    ("I changed my password to {} today", "Tr0ub4dor&3", "password"),
    ("**Password:** {}", "p@ssw0rd!", "password"),
    ("password: {}", "123456abc", "password"),
    ("password is {}", "123qwe", "password"),
    ("{} is my wifi password", "blue42sky", "password"),
    ("my PIN is {}", "4821", "password"),
    ("the door code is {}", "7731", "password"),
    ("我的密码是{}，别告诉别人", "abc12345", "password"),
    ("wifi密码{}记一下", "88888888", "password"),
    ("密碼改成了{}。", "Qwer!234", "password"),
    ("数据库密码：{}", "woaini", "password"),
    ("用户名root，密码{}", "root", "password"),
    ("密码：{}", "我爱北京123", "password"),
    ("Password - {}", "Hunter2!", "password"),
    ("password={}", "My(Pass)1", "password"),
    ("password: {}", "Summer(2024)", "password"),
    ("密码：{}", "summer(2024)", "password"),
    ("password: {}", "Blue[42]", "password"),
    ("password={}", "admin.pass", "password"),
    ("密码：{}", "admin.pass", "password"),
    ("DB_PASSWORD={}", "Pass(2024)", "password"),
    ("https://{}@example.com/a/b.git", HEX, "token"),
    ("SHOP_KEY={}", "deadbeef" * 4, "token"),
    ("验证码是{}", "482913", "password"),
    ("我的key是{}帮我测下", HEX, "token"),
    ("密钥是{}", HEX, "token"),
    ("用这个{}试试", f"sk-{HEX}", "token"),
    ("use {} please", f"ghp_{MIXED}", "token"),
    ("id {}", "AKIA" + "J7Q2M4X9B1C8D3E5", "token"),
    ("got {}", f"eyJ{MIXED}.eyJ{MIXED}.{MIXED}", "token"),
    ("here: {}", MIXED, "token"),
    ("Authorization: Bearer {}", HEX, "token"),
    ("curl -H 'Authorization: Basic {}' x", "a2ltOnBhc3M=", "token"),
    ("X-Api-Key: {}", HEX, "token"),
    ("Cookie: {}", f"sid={HEX}; theme=dark", "token"),
    ("postgres://kim:{}@db.example.com:5432/shop", "p@ss", "password"),
    ("https://example.com/a?access_token={}&page=2", HEX, "token"),
    ("mysql -u root -p{} shop", "tiger", "password"),
    ("deploy --token {} --fast", HEX, "token"),
    ("key:\n{}\nthanks", PEM, "key"),
    ("卡号{}是我的", "6222021234567890123", "card"),
    ("pay with {} please", "4111 1111 1111 1111", "card"),
    ("身份证{}。", "11010519491231002X", "id"),
    ("it is {}", "078-05-1120", "id"),
    ("passport number is {}", "E12345678", "id"),
    ("电话{}是我的", "13800000000", "phone"),
    ("打{}找我", "１３８００００００００", "phone"),
    ("ring {}.", "+44 20 7946 0958", "phone"),
    ("ring {} later", "(415) 555-0132", "phone"),
]
ORDINARY = [
    "the password is wrong",
    "The password is stored in the vault, and the token is expired.",
    "my password is too short and my password is 12 characters long",
    "I forgot my password again; password reset is broken",
    "The password is hashed with bcrypt",
    "密码是错的，密码忘了，密码至少8位，密码是8位的",
    "密码用bcrypt加密",
    "The key is to practise. The secret is patience.",
    "max_tokens=4096, token: 128000, key = 'user_id', primary key is order_2026",
    "password = os.environ['DB_PASSWORD']; token = get_token(); password: str",
    "connect(password=password, api_key=settings.api_key)",
    "export API_KEY=$OTHER_KEY TOKEN=${TOKEN} PASSWORD=<your password>",
    "user, password = proxy_auth; private_key: ed25519.Ed25519PrivateKey; sk-ecdsa-sha2-nistp256",
    "PWD=/home/kim/work",
    f"commit {HEX}a3bf4f1b fixes it, md5 {HEX}",
    "550e8400-e29b-41d4-a716-446655440000",
    "订单号13800000000，订单号是4111111111111111, order #202611031405123456",
    "order number 415-555-0132 and 112-3456789-1234567",
    "on 2026-11-03 14:05:33 +0800, 20261103, at 1762150000000",
    "v1.22.333, 10.0.19045.3803, 192.168.100.1234, pi is 3.14159265358979",
    "221B Baker Street, 苏州市中山路128号 215000, kim@example.com",
    f"https://docs.example.com/d/{MIXED}/edit?id=13800000000 http://localhost:8080/@kim",
    "git@example.com:kim/shop.git ssh://git@example.com:22/shop",
    "sk-learn-compatible-estimators and task-1234567890abcdefgh",
    "AbstractSingletonProxyFactoryBean2Test src/Components/UserProfile2/SettingsPanel",
    "pin 13 is the LED, pin: GPIO12, all tests pass: 1234 of them",
    "Bought a phone 2026-11-03 for 5999",
    f"the public key is {HEX}",
]


@pytest.mark.parametrize(("sentence", "secret", "kind"), SECRETS)
def test_a_secret_goes_and_the_rest_stays(sentence, secret, kind):
    masked = mask(sentence.format(secret))
    assert (masked.text, masked.kinds) == (sentence.format(f"[masked {kind}]"), [kind])


@pytest.mark.parametrize("text", ORDINARY)
def test_what_is_no_secret_stays(text):
    assert mask(text).text == text


@pytest.mark.parametrize("section", ["secrets", "issued"])
def test_no_part_of_a_generated_secret_is_left(section):
    assert [case.text for case in cases(section, 5) if leaks(case, mask(case.text).text)] == []


@pytest.mark.parametrize(
    "paste",
    [
        lambda text: "\ufeff" + text.replace("\r\n", "\n").replace("\n", "\r\n"),
        lambda text: f"İyi, 帮我看看：\n```\n{text}\n```\nWhat's wrong?",
        lambda text: "> " + text.replace("\n", "\n> "),
    ],
    ids=["Windows", "fenced", "quoted"],
)
def test_a_secret_goes_however_it_is_pasted(paste):
    pasted = [case._replace(text=paste(case.text)) for case in cases("secrets", 1)]
    assert [case.text for case in pasted if leaks(case, mask(case.text).text)] == []


def test_generated_look_alikes_stay():
    changed = {case.text for case in cases("harmless", 3) if mask(case.text).text != case.text}
    # This line of nsswitch.conf reads as a label and a value, and the label wins.
    assert changed == {"passwd: files systemd"}


def test_a_secret_with_a_character_left_counts_as_a_leak():
    case = CORPUS["Case"]("", "", "pw: abc!d.", ["abc!d"])
    assert leaks(case, case.text) and leaks(case, "pw: [masked password]d.")
    assert not leaks(case, "pw: [masked password].")


def test_phones_can_be_kept():
    assert (
        mask("电话13800000000，密码abc12345", keep_phones=True).text
        == "电话13800000000，密码[masked password]"
    )


def test_a_private_key_that_was_cut_short_goes():
    assert mask(PEM[:68] + "\nIs this right?").text == "[masked key]\nIs this right?"


def test_masking_twice_changes_nothing():
    chance = random.Random(1)
    pieces = [sentence.format(secret) for sentence, secret, _ in SECRETS] + ORDINARY
    pieces += [case.text for section in ("secrets", "harmless") for case in cases(section, 1)]
    for _ in range(1500):
        cuts = [piece[chance.randrange(3) * 4 :] for piece in chance.sample(pieces, 3)]
        once = mask(chance.choice(["", " ", "\n", "，"]).join(cuts)).text
        assert mask(once).text == once
