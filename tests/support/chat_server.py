"""An OpenAI-compatible server on loopback that answers, and fails, as a test tells it."""

import base64
import io
import json
import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

from support.pictures import mean_colour, nearest


def completion_response(text, **probabilities):
    """Returns the status and body of a chat completion. The keywords are the likeliest first tokens."""
    logprobs = None
    if probabilities:
        candidates = [{"token": token, "logprob": math.log(chance)} for token, chance in probabilities.items()]
        logprobs = {"content": [{"token": text, "top_logprobs": candidates}]}
    return 200, {"choices": [{"message": {"content": text}, "logprobs": logprobs}]}


def chat_response(content, finish_reason="stop", usage=None, fingerprint=None, **message):
    """Returns the status and body of a chat completion, in the shape that llama.cpp and Ollama give it."""
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return 200, {"object": "chat.completion", "choices": [choice], "usage": usage, "system_fingerprint": fingerprint}


def error_response(status, message, **fields):
    """Returns the status and body of an error, in OpenAI's shape."""
    return status, {"error": {"message": message, "type": "invalid_request_error", "param": None, **fields}}


def text_of(body):
    """Returns all the text in a request's first message."""
    return "".join(part.get("text", "") for part in body["messages"][0]["content"])


def pictures_of(body):
    """Returns the pictures in a request's first message."""
    pictures = []
    for part in body["messages"][0]["content"]:
        if "image_url" in part:
            encoded = part["image_url"]["url"].partition(",")[2]
            pictures.append(Image.open(io.BytesIO(base64.b64decode(encoded))))
    return pictures


def answer_by_colour(body):
    """Answers a request by the colour of its last picture. It says yes to a question that names no colour."""
    last_picture = pictures_of(body)[-1]
    colour = nearest(mean_colour(last_picture))
    text = text_of(body)
    options = dict(re.findall(r"\n([A-Z])\. (.*)", text))
    if options:
        return completion_response(_letter_for(colour, text, options))
    named_colours = re.findall("red|blue", text)
    if named_colours and colour not in named_colours:
        return completion_response("No.")
    return completion_response("Yes.")


def _letter_for(colour, question, options):
    if "yes" in options.values():
        answer = "yes" if colour in question else "no"
    elif colour in options.values():
        answer = colour
    else:
        answer = "unclear"
    return next((letter for letter, option in options.items() if option == answer), "A")


@contextmanager
def chat_server(answer, profiles, **settings):
    """Runs a server that replies with `answer(body)`, and writes its profile, 'mock', to the file `profiles`.

    `answer` returns a status, a body and any headers. A body that is an iterator of bytes is sent piece by piece. This
    yields the list of the requests that have arrived, each with its path and its Authorization header.
    """
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            received.append({**body, "path": self.path, "authorization": self.headers["Authorization"]})
            status, reply, *headers = answer(body)
            if not isinstance(reply, Iterator):
                data = json.dumps(reply).encode()
                headers.append(("Content-Length", str(len(data))))
                reply = [data]
            with suppress(OSError):
                self.send_response(status)
                for name, value in headers:
                    self.send_header(name, value)
                self.end_headers()
                for piece in reply:
                    self.wfile.write(piece)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        fields = {"url": f"http://127.0.0.1:{server.server_port}/v1", "model": "mock-model", **settings}
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in fields.items()]
        profiles.write_text("[mock]\n" + "".join(lines))
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield received
        finally:
            server.shutdown()
