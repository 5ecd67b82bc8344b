"""A scriptable OpenAI-compatible server on loopback.

    with Server(lambda call: "Answer: 3") as server:
        Interview(model="any", base_url=server.url, out=folder).ask(requests)
    server.calls[0].body

The script gets each `Call` and returns the reply's text, or a `Response` made by `completion`, `tool_call` or
`error`. A history that breaks OpenAI's rules for tool calls gets a 400 before the script sees it.
"""

import json
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    number: int
    path: str
    headers: dict  # names in lower case
    body: dict
    time: float

    @property
    def prompt(self):
        """The last message's text."""
        return self.body["messages"][-1]["content"]


@dataclass
class Response:
    body: object = None  # JSON data, or bytes to send as they are
    status: int = 200
    headers: dict = field(default_factory=dict)
    hang_up: bool = False  # close the connection instead of answering
    drip: float = 0  # seconds of keep-alive whitespace before the body


def completion(content, *, finish_reason="stop", message=None, **top):
    """A reply. `message` adds fields to its message; `top` adds or replaces `model`, `usage` and the like."""
    turn = {"role": "assistant", "content": content, **(message or {})}
    choice = {"index": 0, "message": turn, "finish_reason": finish_reason}
    return Response({"id": "chatcmpl-0", "object": "chat.completion", "choices": [choice], **top})


def tool_call(name, *arguments, message=None, **top):
    """A reply that calls the tool `name` once for each of `arguments` (a dict, or raw text)."""
    calls = [
        {
            "id": f"call_{uuid.uuid4().hex[:12]}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for given in arguments
    ]
    message = {"tool_calls": calls, **(message or {})}
    return completion(None, finish_reason="tool_calls", message=message, **top)


def error(status, message, *, headers=None, **details):
    """An error in OpenAI's form. `details` are `code`, `type` and `param`."""
    return Response({"error": {"message": message, **details}}, status, headers or {})


def in_turn(*responses):
    """A script that gives these responses in order, and the last one from then on."""
    return lambda call: responses[min(call.number, len(responses) - 1)]


def history_fault(messages, needs_reasoning):
    """What OpenAI (and DeepSeek, with `needs_reasoning`) would object to in a history, or None."""
    unanswered = []
    for message in messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in unanswered:
                return "A message with role 'tool' must answer a preceding message with 'tool_calls'."
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            break
        if message.get("tool_calls") == []:
            return "'tool_calls' must not be empty."
        calls = message.get("tool_calls", [])
        unanswered = [call.get("id") for call in calls]
        if not all(unanswered) or len(set(unanswered)) < len(unanswered):
            return "Each tool call needs an id of its own."
        if not all(isinstance(call["function"]["arguments"], str) for call in calls):
            return "The arguments of a tool call must be a string."
        if calls and needs_reasoning and "reasoning_content" not in message:
            return "The reasoning_content in the thinking mode must be passed back to the API."
    return f"These tool_call_ids have no tool message: {unanswered}" if unanswered else None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(self.path, headers, body)
        if response.hang_up:
            self.close_connection = True
            return
        data = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        spaces = int(response.drip / 0.05)
        self.send_response(response.status)
        usual = {"Content-Type": "application/json", "Content-Length": spaces + len(data)}
        for name, value in (usual | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for _ in range(spaces):
            self.wfile.write(b" ")
            time.sleep(0.05)
        self.wfile.write(data)

    def handle(self):
        # Clients get killed mid-call here on purpose.
        with suppress(ConnectionError, json.JSONDecodeError):
            super().handle()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`calls` lists what it was sent, and `busiest` is the most calls that it held at once."""

    request_queue_size = 256

    def __init__(self, script=lambda call: "Answer: 1", *, latency=0.0, needs_reasoning=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.latency, self.needs_reasoning = script, latency, needs_reasoning
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls, self.busy, self.busiest = [], 0, 0
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def respond(self, path, headers, body):
        with self._lock:
            call = Call(len(self.calls), path, headers, body, time.time())
            self.calls.append(call)
            self.busy += 1
            self.busiest = max(self.busiest, self.busy)
        try:
            time.sleep(self.latency)
            return self._response(call)
        finally:
            with self._lock:
                self.busy -= 1

    def _response(self, call):
        if call.path.partition("?")[0] != "/v1/chat/completions":
            return Response(b"404 page not found", 404, {"Content-Type": "text/plain"})
        if fault := history_fault(call.body["messages"], self.needs_reasoning):
            return error(400, fault, type="invalid_request_error", param="messages")
        response = self.script(call)
        if isinstance(response, str):
            response = completion(response)
        if isinstance(response.body, dict) and response.body.get("choices"):
            usage = {
                "prompt_tokens": len(json.dumps(call.body["messages"])) // 3,
                "completion_tokens": len(json.dumps(response.body["choices"][0].get("message"))) // 4,
            }
            usage["total_tokens"] = sum(usage.values())
            body = {"model": call.body["model"], "created": 0, "usage": usage} | response.body
            return Response(body, response.status, response.headers, response.hang_up, response.drip)
        return response
