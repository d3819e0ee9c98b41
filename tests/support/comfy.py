"""Finds a ComfyUI, starts it on loopback with this pack in a scratch folder, and talks to it."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xmlrpc.server import SimpleXMLRPCServer

from websockets.sync.client import connect

from worldstate.backends.prompts import Prompt
from worldstate.backends.protocols import SILENT

PACK = Path(__file__).parents[2]
TEST_PACK = Path(__file__).with_name("comfy_pack")
HOOKS = Path(__file__).with_name("comfy_hooks.py")
START_SECONDS = 400
SILENCE_SECONDS = 900
"""How long a run may send no message. A lent reasoner reports no progress, and takes minutes on a slow CPU."""


def find_comfyui():
    if named := os.environ.get("COMFYUI_DIR"):
        assert (Path(named) / "main.py").is_file(), f"COMFYUI_DIR={named} is not a ComfyUI"
        return Path(named)
    places = (PACK.parent.parent, Path.home() / "comfy" / "ComfyUI")
    return next((place for place in places if (place / "comfyui_version.py").is_file()), None)


def python_of(comfyui):
    """ComfyUI's own environment if it has one, or else this one."""
    own = (comfyui / venv / python for venv in (".venv", "venv") for python in ("bin/python", "Scripts/python.exe"))
    return str(next((python for python in own if python.is_file()), sys.executable))


def api_form(name):
    return json.loads((PACK / "workflows" / "api" / f"{name}.json").read_text())


def node_of(prompt, kind):
    return next(key for key, node in prompt.items() if node["class_type"] == kind)


def with_scripted_reasoner(prompt):
    """Wires the test pack's reasoner to a prompt's Story node, which would otherwise need the real one."""
    prompt["reasoner"] = {"class_type": "TestOpener", "inputs": {}}
    prompt[node_of(prompt, "WorldStateStory")]["inputs"]["reasoner"] = ["reasoner", 0]
    return prompt


@dataclass
class Run:
    events: list = field(default_factory=list)
    texts: list = field(default_factory=list)
    outputs: dict = field(default_factory=dict)

    def of(self, kind):
        return [event["data"] for event in self.events if event["type"] == kind]

    @property
    def executed(self):
        return {data["node"] for data in self.of("executing") if data["node"]}

    @property
    def error(self):
        return next((data["exception_message"] for data in self.of("execution_error")), None)

    def text(self, node):
        return self.outputs[str(getattr(node, "id", node))]["text"][0]


class Server:
    """A ComfyUI process that keeps its files in `base`."""

    def __init__(self, comfyui, base):
        self.comfyui, self.base, self.port = comfyui, base, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.input, self.output = base / "input", base / "output"
        self.process = None
        self.starts = 0

    def start(self):
        """Starts the process, and returns once it answers."""
        command = [python_of(self.comfyui), "main.py", "--cpu", "--disable-api-nodes"]
        command += ["--listen", "127.0.0.1", "--port", str(self.port), "--base-directory", str(self.base)]
        command += ["--database-url", f"sqlite:///{self.base / 'user' / 'test.db'}"]
        if front_end := os.environ.get("COMFYUI_FRONT_END"):
            command += ["--front-end-root", str(Path(front_end).resolve())]
        environment = {**os.environ, "WORLDSTATE_PROFILES": str(self.base / "profiles.toml")}
        # ComfyUI keeps output nodes in a set, so the order in which they run depends on this seed. It changes with
        # each restart, as a user's does.
        self.starts += 1
        environment.setdefault("PYTHONHASHSEED", str(self.starts))
        log = self.base / "server.log"
        with log.open("a") as output:
            self.process = subprocess.Popen(command, cwd=self.comfyui, env=environment, stdout=output, stderr=output)
        deadline = time.monotonic() + START_SECONDS
        while not self._answers():
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)

    def kill(self):
        """Ends the process at once, as a crash would."""
        self.process.kill()
        self.process.wait()

    def restart(self):
        """Kills the process and starts another on the same port and folder. An open editor has to be reloaded."""
        self.kill()
        self.start()

    def _answers(self):
        try:
            self.request("/system_stats")
        except OSError:
            return False
        return True

    def request(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"http://{self.address}{path}", data, {"Content-Type": "application/json"})
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=180) as response:
                return json.loads(response.read() or "null")
        except urllib.error.HTTPError as error:
            return json.loads(error.read())

    def free(self):
        """The server may act on this only after its next prompt, so it is given a trivial one."""
        self.request("/free", {"unload_models": True, "free_memory": True})
        self.run({"1": {"class_type": "PreviewAny", "inputs": {"source": uuid.uuid4().hex}}})

    def run(self, prompt, on_text=lambda text: None, succeed=True):
        client, run = uuid.uuid4().hex, Run()
        with connect(
            f"ws://{self.address}/ws?clientId={client}", max_size=None, proxy=None, ping_interval=None
        ) as events:
            queued = self.request("/prompt", {"prompt": prompt, "client_id": client})
            assert "prompt_id" in queued and not queued["node_errors"], queued
            while not any(data["node"] is None for data in run.of("executing")):
                message = events.recv(timeout=SILENCE_SECONDS)
                if isinstance(message, str):
                    run.events.append(json.loads(message))
                elif int.from_bytes(message[:4], "big") == 3:
                    run.texts.append(message[8 + int.from_bytes(message[4:8], "big") :].decode())
                    on_text(run.texts[-1])
        run.outputs = self.request(f"/history/{queued['prompt_id']}")[queued["prompt_id"]]["outputs"]
        if succeed:
            assert run.of("execution_success"), run.of("execution_error")
        return run

    def saved(self, run, node):
        (file,) = run.outputs[str(getattr(node, "id", node))]["images"]
        return self.base / file["type"] / file["subfolder"] / file["filename"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(comfyui, base):
    """Runs a ComfyUI that has this pack and the tests' own nodes."""
    for folder in ("custom_nodes", "input", "output", "models", "user"):
        (base / folder).mkdir(parents=True, exist_ok=True)
    for name, pack in (("ComfyUI-WorldState", PACK), ("worldstate_tests", TEST_PACK), (HOOKS.name, HOOKS)):
        if not (base / "custom_nodes" / name).exists():
            (base / "custom_nodes" / name).symlink_to(pack, target_is_directory=pack.is_dir())
    server = Server(comfyui, base)
    try:
        server.start()
        yield server
    finally:
        server.kill()


@contextmanager
def lending(reasoner, server):
    """Makes a reasoner of this process the server's default one. The other end is in `comfy_hooks.py`."""

    def prompt_of(instructions, examples):
        return Prompt(instructions, tuple(map(tuple, examples)))

    def write(instructions, examples, question, form, attempt):
        return reasoner.write(prompt_of(instructions, examples), question, form, SILENT, attempt)

    def choose(instructions, examples, question, options):
        return reasoner.choose(prompt_of(instructions, examples), question, options, SILENT)

    address_file = server.base / "reasoner.url"
    with SimpleXMLRPCServer(("127.0.0.1", 0), logRequests=False) as lender:
        lender.register_function(write)
        lender.register_function(choose)
        threading.Thread(target=lender.serve_forever, daemon=True).start()
        address_file.write_text(f"http://127.0.0.1:{lender.server_address[1]}")
        try:
            yield
        finally:
            address_file.unlink()
            lender.shutdown()
