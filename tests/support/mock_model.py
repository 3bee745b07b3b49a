"""A loopback stand-in for a chat API and DeepSeek's search that records every request.

It answers Anthropic-style `/messages` (DSH 0.2) and OpenAI-style `/chat/completions` (DSH 0.1, and any
endpoint named in the settings), streamed or not. Replies come from `script`, then from `default`.
A reply is a text, a ToolCall, a Stopped, a Status, a Raw body, a Stall, or a function from the Request to one of these.
"""

import json
import threading
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SEARCH_HIT = {"url": "https://example.invalid/tea", "title": "Tea", "snippet": "Steep at 80 C."}


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict


@dataclass(frozen=True)
class Stopped:
    """A text that ends for this `finish_reason`."""

    text: str
    reason: str
    reasoning: str | None = None


@dataclass(frozen=True)
class Status:
    """An HTTP error, such as 429."""

    code: int
    message: str = "refused"
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """A 200 with exactly this body."""

    body: str


@dataclass(frozen=True)
class Stall:
    """Sets `reached`, and gives `reply` only once the test sets `release` or the mock closes."""

    reply: object = "ok"
    reached: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Request:
    """One recorded request, with views that hide the wire format."""

    path: str
    body: dict
    headers: dict

    @property
    def system(self):
        first = self.body["messages"][0]
        inline = first["content"] if first["role"] == "system" else None
        return "\n".join(_texts(self.body.get("system") or inline))

    @property
    def texts(self):
        """Every text block and tool result after the leading system prompt, in order."""
        messages = self.body["messages"]
        start = 1 if messages[0]["role"] == "system" else 0
        return [text for message in messages[start:] for text in _texts(message.get("content"))]

    @property
    def text(self):
        return "\n".join(self.texts)

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]


class MockModel:
    """Serves at `url` from construction until `close`, or the end of a `with`."""

    def __init__(self, *script, default="ok"):
        self.script = deque(script)
        self.default = default
        self.requests = []
        self.searches = []
        self.search_hits = [SEARCH_HIT]
        self._closed = threading.Event()
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                sent = {name.lower(): value for name, value in self.headers.items()}
                status, headers, text = mock._answer(Request(self.path, body, sent))
                payload = text.encode()
                try:
                    self.send_response(status)
                    for name, value in {"content-type": "application/json", **headers}.items():
                        self.send_header(name, value)
                    self.send_header("content-length", str(len(payload)))
                    self.end_headers()
                    self.wfile.write(payload)
                except ConnectionError:
                    pass  # The client gave up on a stall.

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _reply(self, request):
        reply = self.script.popleft() if self.script else self.default
        while callable(reply) or isinstance(reply, Stall):
            if callable(reply):
                reply = reply(request)
                continue
            reply.reached.set()
            while not (reply.release.wait(0.02) or self._closed.is_set()):
                pass
            reply = reply.reply
        return reply

    def _answer(self, request):
        if request.path.startswith("/search/"):
            self.searches.append(request)
            return 200, {}, json.dumps(_search_response(self.search_hits))
        self.requests.append(request)
        reply = self._reply(request)
        if isinstance(reply, Status):
            return reply.code, reply.headers, json.dumps({"error": {"message": reply.message}})
        if isinstance(reply, Raw):
            return 200, {}, reply.body
        if request.path.endswith("/messages"):
            frames = _anthropic_frames(reply)
        elif request.body.get("stream"):
            frames = [f"data: {json.dumps(_openai_answer(reply, 'delta'))}", "data: [DONE]"]
        else:
            return 200, {}, json.dumps(_openai_answer(reply, "message"))
        return 200, {"content-type": "text/event-stream"}, "".join(f"{frame}\n\n" for frame in frames)


def _thinks(request, reply):
    """Thinking uses up a small limit, and leaves no answer."""
    limit = request.body.get("max_tokens") or request.body.get("max_completion_tokens")
    return Stopped("", "length") if limit < 2000 else reply


def as_deepseek(reply):
    """It thinks unless `thinking` says otherwise, and refuses an effort beside that."""

    def answer(request):
        if request.body.get("thinking") != {"type": "disabled"}:
            return _thinks(request, reply)
        if "reasoning_effort" in request.body:
            return Status(400, "thinking options type cannot be disabled when reasoning_effort is set")
        return reply

    return answer


def as_ollama(reply):
    """It ignores fields that it does not know, and thinks unless the effort is none."""
    return lambda request: (
        reply if request.body.get("reasoning_effort") == "none" else _thinks(request, reply)
    )


def as_openai(reply, efforts=("none", "low", "medium", "high")):
    """A reasoning model that takes these efforts."""

    def answer(request):
        known = {"model", "messages", "max_tokens", "max_completion_tokens", "reasoning_effort"}
        if unknown := set(request.body) - known:
            return Status(400, f"Unknown parameter: '{min(unknown)}'.")
        if "max_tokens" in request.body:
            return Status(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens'.")
        if (effort := request.body.get("reasoning_effort", "medium")) not in efforts:
            return Status(400, f"'reasoning_effort' does not support '{effort}' with this model.")
        return reply if effort == "none" else _thinks(request, reply)

    return answer


def as_dashscope(reply):
    """Qwen3 there, and on ModelScope, thinks only in a stream."""
    refusal = Status(400, "parameter.enable_thinking must be set to false for non-streaming calls")
    return lambda request: reply if request.body.get("enable_thinking") is False else refusal


def as_vllm(reply, always_thinks=False):
    """It ignores fields that it does not know, refuses the effort none, and leaves thinking to the chat template."""

    def answer(request):
        if request.body.get("reasoning_effort") == "none":
            return Status(400, "Input should be 'low', 'medium' or 'high'")
        is_off = request.body.get("chat_template_kwargs") == {"enable_thinking": False} and not always_thinks
        return reply if is_off or request.body["max_tokens"] >= 2000 else Stopped("Half", "length", "Hmm.")

    return answer


def as_strict_server(reply):
    """It takes the oldest fields alone, and does not say which one it refuses."""
    known = {"model", "messages", "max_tokens"}
    return lambda request: Status(422, "Invalid request") if set(request.body) - known else reply


def _texts(content):
    if isinstance(content, str):
        yield content
        return
    for block in content or []:
        yield from _texts(block.get("text") or block.get("content"))


def _anthropic_frames(reply):
    if isinstance(reply, ToolCall):
        block = {"type": "tool_use", "id": uuid.uuid4().hex, "name": reply.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        stop = "tool_use"
    else:
        text, reason = (reply.text, reply.reason) if isinstance(reply, Stopped) else (reply, "end_turn")
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        stop = "max_tokens" if reason == "length" else reason
    usage = {"input_tokens": 10, "output_tokens": 5}
    events = [
        {"type": "message_start", "message": {"id": "mock", "role": "assistant", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    return [f"event: {event['type']}\ndata: {json.dumps(event)}" for event in events]


def _openai_answer(reply, key):
    if isinstance(reply, ToolCall):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}
        message, stop = {"tool_calls": [call]}, "tool_calls"
    elif isinstance(reply, Stopped):
        message, stop = {"content": reply.text, "reasoning_content": reply.reasoning}, reply.reason
    else:
        message, stop = {"content": reply}, "stop"
    choice = {"index": 0, key: {"role": "assistant", **message}, "finish_reason": stop}
    return {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}}


def _search_response(hits):
    results = [{"type": "web_search_result", "url": hit["url"], "title": hit["title"]} for hit in hits]
    citations = [{"url": hit["url"], "cited_text": hit["snippet"]} for hit in hits]
    return {
        "content": [
            {"type": "web_search_tool_result", "content": results},
            {"type": "text", "text": "", "citations": citations},
        ]
    }
