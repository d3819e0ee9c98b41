"""A reverse proxy on loopback that passes no websocket, and a mock of the ComfyUI routes that the evaluator uses."""

import http.client
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def http_server(respond):
    """Yields the HOST:PORT of a server. `respond(request, body)` returns a status, the headers and the content."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, headers, content = respond(self, body)
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(content))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def proxy(upstream, intercept=lambda request: None):
    """Yields a proxy's HOST:PORT and the paths that it is asked for. `intercept(request)` may answer in its place."""
    paths = []

    def respond(request, body):
        paths.append(request.path.partition("?")[0])
        response = intercept(request)
        if response:
            return response
        connection = http.client.HTTPConnection(upstream, timeout=60)
        connection.request(request.command, request.path, body, {"Content-Type": request.headers["Content-Type"] or ""})
        with connection.getresponse() as reply:
            response = reply.status, {"Content-Type": reply.getheader("Content-Type", "")}, reply.read()
        connection.close()
        return response

    with http_server(respond) as address:
        yield address, paths


def mock_comfyui(polls_needed=2):
    """Returns a server whose one prompt has ended once its history has been asked for so many times."""
    polls = []

    def respond(request, body):
        path = request.path.partition("?")[0]
        document = {}
        if path == "/ws":
            return 400, {}, b"No WebSocket UPGRADE hdr"
        if path == "/prompt":
            document = {"prompt_id": "p", "node_errors": {}}
        elif path == "/queue":
            document = {"queue_running": [[0, "p"]], "queue_pending": []}
        elif path == "/history/p":
            polls.append(path)
            if len(polls) >= polls_needed:
                document = {"p": {"outputs": {"1": {"text": ["done"]}}}}
        return 200, {"Content-Type": "application/json"}, json.dumps(document).encode()

    return http_server(respond)
