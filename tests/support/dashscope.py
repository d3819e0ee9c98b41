"""A mock of DashScope's task API on loopback, which refuses whatever the service's API references rule out.

Results are served from a second port, as the service's are from another host.
"""

import base64
import io
import json
import math
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image

from support.pictures import with_spot
from worldstate.media.video import write_video

KEY = "sk-mock-0123456789"
SIGNATURE = "Signature=signed-for-you"
HANG_UP = "hang up"
IMAGE_PATH = "/api/v1/services/aigc/image-generation/generation"
KEYFRAME_PATH = "/api/v1/services/aigc/image2video/video-synthesis"
FIRST_FRAME_PATH = "/api/v1/services/aigc/video-generation/video-synthesis"
VIDEO_MODELS = {
    "wan2.2-kf2v-flash": (KEYFRAME_PATH, {"first_frame_url", "last_frame_url"}, ("480P", "720P", "1080P")),
    "wan2.2-i2v-plus": (FIRST_FRAME_PATH, {"img_url"}, ("480P", "1080P")),
}


def error(status, code, message="It went wrong."):
    return status, {"code": code, "message": message, "request_id": "r"}


class Invalid(Exception):
    """A request breaks a documented limit."""


def require(condition, what):
    if not condition:
        raise Invalid(what)


def read_picture(url, max_megabytes):
    header, _, encoded = url.partition(",")
    require(header in ("data:image/png;base64", "data:image/jpeg;base64"), "picture format")
    require(len(encoded) <= max_megabytes * 1e6, "picture bytes")
    picture = Image.open(io.BytesIO(base64.b64decode(encoded)))
    require(picture.mode == "RGB", "transparency")
    require(min(picture.size) >= 240 and max(picture.size) <= 8000, "picture sides")
    return picture


@dataclass
class Task:
    """A task that was made, and so is paid for."""

    body: dict
    prompt: str
    pictures: list
    poll_count: int = 0
    is_open: bool = True

    @property
    def is_picture(self):
        return "image" in self.body["model"]


def image_task(body):
    (message,) = body["input"]["messages"]
    parameters = body["parameters"]
    pictures = [read_picture(part["image"], 20) for part in message["content"] if "image" in part]
    (prompt,) = [part["text"] for part in message["content"] if "text" in part]
    size = [int(side) for side in parameters["size"].split("*")]
    require(body["model"] in ("wan2.7-image", "wan2.7-image-pro"), "model")
    require(parameters.keys() <= {"size", "n", "seed", "watermark", "thinking_mode"}, "parameters")
    require(len(pictures) <= 9 and len(prompt) <= 5000 and parameters["n"] == 1, "counts")
    require(768**2 <= math.prod(size) <= 2048**2, "size")
    require(all(max(shape) <= 8 * min(shape) for shape in [size, *(picture.size for picture in pictures)]), "aspect")
    return Task(body, prompt, pictures)


def video_task(path, body):
    require(body["model"] in VIDEO_MODELS, "model")
    model_path, picture_fields, resolutions = VIDEO_MODELS[body["model"]]
    inputs = dict(body["input"])
    prompt = inputs.pop("prompt")
    require(path == model_path and inputs.keys() <= picture_fields and min(picture_fields) in inputs, "input")
    # The service cuts a longer prompt off without a word, which no test would notice.
    require(len(prompt) <= 800, "prompt")
    require(body["parameters"]["resolution"] in resolutions, "resolution")
    require(body["parameters"].get("duration", 5) == 5, "duration")
    return Task(body, prompt, [read_picture(inputs[name], 10) for name in sorted(inputs)])


def picture_of(task):
    """Returns the first picture with a spot on it, in the last one's proportions, and small for the tests' sake."""
    pictures = task.pictures or [Image.new("RGB", (240, 240), "teal")]
    width, height = pictures[-1].size
    base = pictures[0].resize((192, round(192 * height / width)))
    encoded = io.BytesIO()
    with_spot(base, (0, task.body["parameters"]["seed"] * 47 % 256, 200), radius=20).save(encoded, "png")
    return encoded.getvalue()


@cache
def fade(first, last):
    """Returns five seconds that go from one tiny frame's pixels to another's, at a size and rate nobody asked for."""
    start, end = (Image.frombytes("RGB", (80, 48), pixels) for pixels in (first, last))
    with tempfile.TemporaryDirectory() as folder:
        write_video(Path(folder) / "clip.mp4", [Image.blend(start, end, index / 19) for index in range(20)], 4)
        return (Path(folder) / "clip.mp4").read_bytes()


def clip_of(task):
    return fade(*(picture.resize((80, 48)).tobytes() for picture in (task.pictures[0], task.pictures[-1])))


class DashScope:
    """The service's state. A test scripts faults by filling the three lists of replies, which are used up in turn."""

    def __init__(self):
        self.tasks = {}
        self.submission_count = 0
        self.submission_replies = []
        """One with a status of 500 or more, or HANG_UP, comes after the task has been made."""
        self.poll_replies = []
        self.download_replies = []
        self.download_headers = []
        self.outcome = lambda task: {}
        self.is_finished = lambda task: task.poll_count >= 3
        self.max_open_tasks = 2
        self.files_url = ""
        self._lock = threading.Lock()

    @property
    def pictures(self):
        return [task for task in self.tasks.values() if task.is_picture]

    @property
    def clips(self):
        return [task for task in self.tasks.values() if not task.is_picture]

    def answer(self, method, path, headers, body):
        if headers["Authorization"] != f"Bearer {KEY}":
            return error(401, "InvalidApiKey", f"Invalid API-key provided: {headers['Authorization']}.")
        if method == "GET" and path.startswith("/api/v1/tasks/"):
            return self._poll(path.rpartition("/")[2])
        if path not in (IMAGE_PATH, KEYFRAME_PATH, FIRST_FRAME_PATH):
            return 404, b"<html>Not Found</html>"
        if headers["X-DashScope-Async"] != "enable":
            return error(403, "AccessDenied", "current user api does not support synchronous calls")
        with self._lock:
            return self._submit(path, json.loads(body))

    def _submit(self, path, body):
        self.submission_count += 1
        scripted = self.submission_replies.pop(0) if self.submission_replies else None
        if scripted not in (None, HANG_UP) and scripted[0] < 500:
            return scripted
        open_tasks = [task for task in self.tasks.values() if task.is_open and task.body["model"] == body["model"]]
        if len(open_tasks) >= self.max_open_tasks:
            return error(429, "Throttling.RateQuota")
        try:
            require(0 <= body["parameters"]["seed"] <= 2147483647, "seed")
            task = image_task(body) if path == IMAGE_PATH else video_task(path, body)
        except Invalid as problem:
            return error(400, "InvalidParameter", str(problem))
        task_id = f"task-{len(self.tasks) + 1}"
        self.tasks[task_id] = task
        return scripted or (200, {"output": {"task_id": task_id, "task_status": "PENDING"}})

    def _poll(self, task_id):
        if self.poll_replies:
            return self.poll_replies.pop(0)
        task = self.tasks.get(task_id)
        if task is None:
            return 200, {"output": {"task_id": task_id, "task_status": "UNKNOWN"}}
        task.poll_count += 1
        if not self.is_finished(task):
            status = "PENDING" if task.poll_count == 1 else "RUNNING"
            return 200, {"output": {"task_id": task_id, "task_status": status}}
        task.is_open = False
        link = f"{self.files_url}/{task_id}?Expires=1&{SIGNATURE}"
        result = {"video_url": link}
        if task.is_picture:
            result = {"choices": [{"message": {"role": "assistant", "content": [{"type": "image", "image": link}]}}]}
        return 200, {"output": {"task_id": task_id, "task_status": "SUCCEEDED", **result, **self.outcome(task)}}

    def serve_file(self, method, path, headers, body):
        self.download_headers.append(dict(headers))
        if self.download_replies:
            return self.download_replies.pop(0)
        task_id, _, query = path[1:].partition("?")
        if SIGNATURE not in query:
            return 403, b"<Error><Code>AccessDenied</Code></Error>"
        task = self.tasks[task_id]
        return 200, picture_of(task) if task.is_picture else clip_of(task)


@contextmanager
def _serving(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            reply = answer(self.command, self.path, self.headers, body)
            if reply == HANG_UP:
                return
            status, content = reply
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def write_profiles(path, url, image=None, video=None):
    """Writes the profiles 'image' and 'video'. Those arguments have more keys for each, as TOML."""
    shared = {"url": f'"{url}"', "key": f'"{KEY}"', "poll_interval": 0.005}
    sections = {
        "image": {**shared, "model": '"wan2.7-image"', **(image or {})},
        "video": {**shared, "model": '"wan2.2-kf2v-flash"', **(video or {})},
    }
    lines = []
    for name, fields in sections.items():
        lines += [f"[{name}]", *(f"{key} = {value}" for key, value in fields.items() if value is not None)]
    path.write_text("\n".join(lines))


@contextmanager
def dashscope_server(profiles):
    """Runs the mock, writes its profiles to the file `profiles`, and yields its `DashScope`."""
    service = DashScope()
    with _serving(service.answer) as service.url, _serving(service.serve_file) as service.files_url:
        write_profiles(profiles, service.url)
        yield service
