"""A mock of an OpenAI-compatible server, on loopback."""

import contextlib
import http.server
import json
import threading

KEY = "sk-0123456789-secret"


def completion(content="Move: 1", finish_reason="stop", **changes):
    choices = [{"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": content}}]
    return 200, {"choices": choices, "usage": {"prompt_tokens": 100, "completion_tokens": 3}} | changes


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.keys.add(self.headers["Authorization"])
        status, body = self.server.script.pop(0) if self.server.script else completion()
        if status is None:
            self.server.released.wait()
            return
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for header in (("Content-Type", "application/json"), ("Content-Length", len(content)), ("Retry-After-Ms", 1)):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *words):
        pass


@contextlib.contextmanager
def serving():
    """It answers with each status and body of its `script` in turn, and after that always chooses the first move."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests, server.keys, server.released = [], [], set(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
