"""An OpenAI-compatible server on loopback that answers, and fails, as a test tells it."""

import base64
import io
import json
import math
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

from support.pictures import mean_colour, nearest


def said(text, **odds):
    tokens = [{"token": token, "logprob": math.log(p)} for token, p in odds.items()]
    scores = {"content": [{"token": text, "top_logprobs": tokens}]} if odds else None
    return 200, {"choices": [{"message": {"content": text}, "logprobs": scores}]}


def text_of(body):
    return "".join(part.get("text", "") for part in body["messages"][0]["content"])


def pictures_of(body):
    urls = [part["image_url"]["url"] for part in body["messages"][0]["content"] if "image_url" in part]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


def by_colour(body):
    """Reads the last picture's colour. It says yes to whatever names no colour."""
    colour, text = nearest(mean_colour(pictures_of(body)[-1])), text_of(body)
    if options := dict(re.findall(r"\n([A-Z])\. (.*)", text)):
        word = colour if colour in options.values() else "unclear"
        if "yes" in options.values():
            word = "yes" if colour in text else "no"
        return said(next((letter for letter, option in options.items() if option == word), "A"))
    named = re.findall("red|blue", text)
    return said("Yes." if not named or colour in named else "No.")


@contextmanager
def chat_server(answer, profiles, **settings):
    """Writes the profile 'mock'. Yields the requests, each with its Authorization header."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append({**body, "path": self.path, "authorization": self.headers["Authorization"]})
            status, reply, *headers = answer(body)
            data = json.dumps(reply).encode()
            with suppress(OSError):
                self.send_response(status)
                for name, value in [*headers, ("Content-Length", str(len(data)))]:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        fields = {"url": f"http://127.0.0.1:{server.server_port}/v1", "model": "mock-model", **settings}
        profiles.write_text("[mock]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items()))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield seen
        finally:
            server.shutdown()
