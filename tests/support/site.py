"""A stand-in for the web: a loopback server, and the agent's view of it."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from agentlife.features.web.fetch import Fetcher
from agentlife.features.web.services import Web


class Site:
    """`routes` maps a path to a function of the request's handler. Any other path is a 404."""

    def __init__(self, host="127.0.0.1"):
        self.routes, self.requests = {}, []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                self.query = dict(parse_qsl(url.query))
                body = self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                site.requests.append(
                    SimpleNamespace(
                        target=self.path, path=url.path, query=self.query, headers=self.headers, body=body
                    )
                )
                with suppress(ConnectionError):
                    site.routes.get(url.path, reply("", 404))(self)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer((host, 0), Handler)
        self.port = self.server.server_port
        self.url = f"http://{host}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def web(self, **options):
        """Every service is here, every name that ends in .example is this server, and nothing else is allowed."""

        def resolve(name):
            return ["127.0.0.1"] if name.endswith(".example") else [name] if name.startswith("127.") else []

        fetcher = Fetcher(**{"guard": lambda address: address == "127.0.0.1", "resolve": resolve} | options)
        return Web(fetcher, *[self.url] * 5, arxiv_pause=0, sandbox=False)


def reply(body, status=200, kind="text/html", **headers):
    data = body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()

    def send(handler):
        handler.send_response(status)
        for name, value in ({"Content_Type": kind, "Content_Length": len(data)} | headers).items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(data)

    return send


def article(title, *paragraphs, head=""):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<html><head>{head}<title>{title}</title></head><body><article>{body}</article></body></html>"


def encyclopedia(handler):
    """Answers as Wikipedia's API does, with one article on whatever is asked."""
    title = handler.query.get("gsrsearch") or handler.query["titles"]
    title += f" {offset}" if (offset := int(handler.query.get("gsroffset", 0))) else ""
    text = (
        f"Much is known about {title}. " + "People have studied it for a long time and still find more. " * 5
    )
    reply({"query": {"pages": [{"title": title, "index": 1, "extract": text}]}})(handler)


def chat_bot(name, shown, *, keyword=""):
    """Answers as a group's bot on Feishu, DingTalk or WeCom does: with status 200, whatever went wrong."""
    code, wording = ("code", "msg") if name == "feishu" else ("errcode", "errmsg")
    bad_body, too_long, no_keyword = {
        "feishu": [
            (19002, "params error, msg_type need"),
            (9499, "Bad Request"),
            (19024, "Key Words Not Found"),
        ],
        "dingtalk": [
            (40035, "缺少参数 json"),
            (460101, "message too long"),
            (310000, "keywords not in content"),
        ],
        "wecom": [
            (40008, "invalid message type"),
            (40058, "exceed max length"),
            (93000, "invalid webhook url"),
        ],
    }[name]

    def outcome(data):
        body = json.loads(data)
        if body.get("msg_type" if name == "feishu" else "msgtype") != "text":
            return bad_body
        text = body["content"]["text"] if name == "feishu" else body["text"]["content"]
        if len(text.encode()) > 2048 if name == "wecom" else len(data) > 20_000:
            return too_long
        if keyword not in text:
            return no_keyword
        shown.append(text)
        return 0, "ok"

    return lambda handler: reply(dict(zip((code, wording), outcome(handler.body), strict=True)))(handler)
