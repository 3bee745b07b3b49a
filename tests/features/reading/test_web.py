import gzip
import io
import shutil
import ssl
import subprocess
import time
import tracemalloc

import psutil
import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject
from support.site import Site, article, encyclopedia, reply

from agentlife import AgentlifeError
from agentlife.features.formats import child_process
from agentlife.features.web import fetch
from agentlife.features.web.guard import is_public, looks_public

TEXT = "Tides rise and fall twice a day because the Moon pulls harder on the near side of the Earth. " * 4


def cause(work, *arguments, **options):
    with pytest.raises(AgentlifeError) as raised:
        work(*arguments, **options)
    return raised.value.key.removeprefix("reading.")


def test_the_guard_as_a_function_of_addresses():
    private = """0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1 172.31.255.255
    192.0.0.200 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 fe80::1%eth0
    fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1
    2001:db8::1"""
    assert [address for address in private.split() if is_public(address)] == []
    assert all(
        map(is_public, ["93.184.215.14", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"])
    )
    assert looks_public("zh.wikipedia.org")
    assert not any(map(looks_public, ["printer", "nas.local", "a.internal.", "10.0.0.1", "0x7f.1", "::1"]))


def test_the_real_guard_refuses_a_loopback_server_however_it_is_spelled(site):
    for host in ("127.0.0.1", "localhost", "2130706433"):
        assert cause(fetch.Fetcher().get, f"http://{host}:{site.port}/") in ("not_public", "no_host")
    assert site.requests == []


def test_each_redirect_is_checked(site, tmp_path):
    with Site() as inner:
        # The guard allows the first name only, and both servers are this test's own.
        allowed = iter([True, False])
        fetcher = site.web(guard=lambda _: next(allowed)).fetcher
        site.routes["/in"] = reply("", 302, Location=f"{inner.url}/")
        assert cause(fetcher.get, f"{site.url}/in", api=True) == "not_public"
        assert inner.requests == []
    site.routes["/file"] = reply("", 302, Location=tmp_path.as_uri())
    assert cause(site.web().fetcher.get, f"{site.url}/file") == "not_public"
    assert cause(site.web().fetcher.get, site.url.replace("//", "//me:secret@")) == "not_public"


def test_it_connects_to_the_checked_address_and_checks_the_certificate_by_name(tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("no openssl")
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=tides.example"
    more = ["-addext", "subjectAltName=DNS:tides.example", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *more], check=True, capture_output=True)
    monkeypatch.setattr(fetch, "_certificates", lambda: ssl.create_default_context(cafile=certificate))
    secure, context = Site(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    secure.server.socket = context.wrap_socket(secure.server.socket, server_side=True)
    with secure:
        secure.routes["/"] = reply("hello")
        get = secure.web().fetcher.get
        assert get(f"https://tides.example:{secure.port}/").body == b"hello"
        assert secure.requests[-1].headers["Host"] == f"tides.example:{secure.port}"
        assert secure.requests[-1].headers["User-Agent"].startswith("agentlife/")
        assert cause(get, f"https://other.example:{secure.port}/") == "unreachable"


def test_a_proxy_is_used_and_opens_no_private_address(site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    site.routes["/page"] = reply("hello")
    fetcher = site.web(guard=is_public, resolve=lambda name: ["127.0.0.1"] if "inner" in name else []).fetcher
    assert fetcher.get("http://tides.example/page", api=True).body == b"hello"
    assert cause(fetcher.get, "http://inner.example/page") == "not_public"
    assert cause(fetcher.get, "http://printer/page") == "no_host"
    assert [request.target for request in site.requests] == ["http://tides.example/page"]


def test_robots_txt(site):
    site.routes["/robots.txt"] = reply("User-agent: *\nDisallow: /*.pdf$\nDisallow: /private\n")
    site.routes |= {"/open": reply("hello"), "/moved": reply("", 301, Location="/private/a")}
    get = site.web().fetcher.get
    assert get(f"{site.url}/open").body == b"hello"
    assert [cause(get, site.url + path) for path in ("/a/b.pdf", "/moved")] == ["robots", "robots"]
    assert [request.path for request in site.requests] == ["/robots.txt", "/open", "/moved"]
    site.routes["/robots.txt"] = reply("", 500)
    assert cause(site.web().fetcher.get, f"{site.url}/open") == "status"


@pytest.mark.parametrize(
    ("status", "asked"), [(429, "120"), (403, "120"), (403, "Fri, 01 Jan 2100 00:00:00 GMT"), (503, "soon")]
)
def test_a_site_that_asks_for_a_pause_gets_it_from_every_process(site, status, asked):
    site.routes["/api"] = reply("", status, Retry_After=asked)
    assert [cause(site.web().fetcher.get, f"{site.url}/api", api=True) for _ in range(2)] == [
        "status",
        "busy",
    ]
    assert len(site.requests) == 1


def test_headers_that_drip_are_given_up_on(site):
    def drip(handler):
        for byte in b"HTTP/1.1 200 OK\r\nX: " + b"y" * 200:
            handler.wfile.write(bytes([byte]))
            time.sleep(0.05)

    site.routes["/"] = drip
    assert cause(site.web(time_limit=0.3).fetcher.get, site.url, api=True) == "slow"


def test_a_compressed_page_is_not_inflated_past_the_limit(site):
    site.routes["/"] = reply(gzip.compress(bytes(40 << 20), 1), Content_Encoding="gzip")
    fetcher = site.web(size_limit=1 << 20).fetcher
    tracemalloc.start()
    try:
        assert cause(fetcher.get, site.url) == "too_large"
        assert tracemalloc.get_traced_memory()[1] < 15 << 20
    finally:
        tracemalloc.stop()


def test_sites_with_an_api_are_read_through_it(site):
    entry = f"<entry><id>http://arxiv.org/abs/2401.01234</id><title>On\n tides</title><summary>{TEXT}</summary></entry>"
    site.routes = {
        "/w/api.php": encyclopedia,
        "/api/query": reply(f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>'),
        "/repos/sea/tides/readme": reply(f'<div id="readme"><article><p>{TEXT}</p></article></div>'),
        "/x/web-interface/view": reply({"code": 0, "data": {"title": "潮汐", "desc": TEXT}}),
    }
    for url, title in {
        "https://zh.wikipedia.org/wiki/%E6%BD%AE%E6%B1%90": "潮汐",
        "https://arxiv.org/pdf/2401.01234v2.pdf": "On tides",
        "https://github.com/sea/tides": "sea/tides",
        "https://www.bilibili.com/video/BV1xx411c7mD/?p=1": "潮汐",
    }.items():
        found = site.web().read(url)
        assert found.title == title and len(found.text) > 200
    assert site.requests[1].query == {"id_list": "2401.01234"}
    site.routes["/x/web-interface/view"] = reply({"code": -404, "data": None})
    assert cause(site.web().read, "https://www.bilibili.com/video/BV1xx411c7mD") == "reported"


def pdf(commands, pages=1):
    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})

    writer, content, data = PdfWriter(), DecodedStreamObject(), io.BytesIO()
    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    content.set_data(commands.encode())
    for _ in range(pages):
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        page.replace_contents(content.flate_encode())
    writer.write(data)
    return reply(data.getvalue(), kind="application/pdf")


def test_a_pdf(site):
    site.routes = {"/a": pdf(f"BT /F 8 Tf ({TEXT}) Tj ET"), "/b": reply(b"%PDF-1.4 broken")}
    assert site.web().read(f"{site.url}/a").text == TEXT.strip()
    assert site.web().read(f"{site.url}/b").text == ""


def test_a_small_file_that_keeps_its_parser_busy_is_given_up_on(site, monkeypatch):
    monkeypatch.setattr(child_process, "TIME_LIMIT", 0.7)
    site.routes = {
        "/pdf": pdf("BT /F 8 Tf () Tj ET " * 100_000, pages=12),
        "/html": reply("<html><body><article>" + ("<ul><li>a" * 100 + "</li></ul>" * 100) * 1000),
    }
    assert [cause(site.web().read, site.url + path) for path in list(site.routes)] == ["slow", "slow"]
    assert not [child for child in psutil.Process().children() if "formats" in " ".join(child.cmdline())]


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium")
def test_a_script_built_page_in_a_browser_that_has_no_way_round_the_guard(site):
    with Site() as inner:
        script = f"""new WebSocket('ws://127.0.0.1:{inner.port}/'); new Image().src = '{inner.url}/image';
            fetch('{inner.url}/data').catch(() => fetch('/text')).then(r => r.text())
            .then(text => document.querySelector('p').textContent = text)"""
        site.routes = {
            "/": reply(article("Tides", "Wait") + f"<script>{script}</script>"),
            "/text": reply(TEXT),
        }
        web = site.web(resolve=lambda name: ["127.0.0.1"] * name.endswith(".example"))
        found = web.read(f"http://tides.example:{site.port}/", lambda plain: len(plain.text) < 100)
        assert found.text == TEXT.strip() and inner.requests == []
