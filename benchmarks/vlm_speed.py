"""The VLM stages beside their baselines, on one model and the same frames. Arguments: [VLM [ROW...]]."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import torch

from worldstate.agent.parse import Shot, parse
from worldstate.agent.update import update
from worldstate.agent.writing.transition import ground
from worldstate.backends.protocols import SILENT, Part
from worldstate.backends.vlm.local_vlm import TransformersVLM
from worldstate.judge.checklist import judge
from worldstate.media.video import read_frames, sample_frames, write_video
from worldstate.pipeline.cache import Cache, CachedVLM
from worldstate.probes.kinds import make_probe
from worldstate.probes.writing import clip_path, history_path, write_statebench
from worldstate.state.checklist import Checklist, Question
from worldstate.state.values import Value

REASONED_TOKENS = 180
"""Six answers in JSON, with a reason each."""
AGENT_CALLS, AGENT_IMAGES, AGENT_TOKENS = 20, 26, 60
"""The official agent's pattern, and the tokens allowed for each of its replies."""
THINGS = ("box", "ball", "dog", "lid", "shadow", "person")


class Entity(Value):
    color: Literal["red", "green", "blue", "yellow", "brown"]
    kind: Literal["object", "container", "person"]
    visible: bool


class Sighting(Value):
    first_entity: Entity
    second_entity: Entity
    camera_moves: bool


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def row(name: str, ours: float, baseline: float, target: str) -> None:
    print(f"{name}: {ours:.2f} s against {baseline:.2f} s; {baseline / ours:.2f} times faster ({target})", flush=True)


class Bench:
    def __init__(self, model: str, folder: Path) -> None:
        self.name, self.folder, self.probe = model, folder, make_probe("containment", 0)
        write_statebench([self.probe], folder)
        self.history = sample_frames(history_path(folder, self.probe), 8)
        self.clip = sample_frames(clip_path(folder, self.probe, "right"), 8)
        self.store, self.vlm = Cache(folder / "store"), TransformersVLM(model)
        self.plain([self.history[0], "Warm up."], 2)

    def fresh(self) -> TransformersVLM:
        """Loaded, with no frame encoded yet."""
        self.vlm.reader.forget()
        return self.vlm

    def plain(self, parts: Sequence[Part], tokens: int) -> None:
        """Through the library alone. With no tokens, one bare forward pass."""
        processor, model = self.vlm.reader.processor, self.vlm.weights.ready()
        text = str(processor.image_token).join(self.vlm.reader.layout(parts))
        pictures = [part for part in parts if not isinstance(part, str)] or None
        inputs = processor(text=text, images=pictures, add_special_tokens=False, return_tensors="pt").to(model.device)
        with torch.inference_mode():
            if tokens:
                model.generate(**inputs, do_sample=False, min_new_tokens=tokens, max_new_tokens=tokens)
            else:
                model(**inputs, logits_to_keep=1).logits.cpu()

    def questions(self) -> None:
        typed = Checklist(questions=tuple(Question(text=f"Is there a {thing} in the video?") for thing in THINGS))
        own = ground(*self.probe.states(), self.probe.action).checklist()
        own = own.but(questions=(*own.questions, *own.questions[1:])[:6])
        task = " ".join([*(question.text for question in typed.questions), "Answer in JSON, with a reason each."])
        reasoned = timed(lambda: self.plain([*self.clip, task], REASONED_TOKENS))
        ours = timed(lambda: judge(self.fresh(), self.store, self.clip, typed, balanced=False))
        row("Six typed questions", ours, reasoned, "target 3")
        row("The same, against a bare pass", ours, timed(lambda: self.plain(self.clip, 0)), "target 0.87")
        row(
            "A transition's questions",
            timed(lambda: judge(self.fresh(), self.store, self.clip, own)),
            reasoned,
            "target 3",
        )

    def continuation(self) -> None:
        vlm, encoded = CachedVLM(self.fresh(), self.store), list[int]()
        encoder: Any = self.vlm.weights.ready().model
        original = encoder.get_image_features

        def counted(**inputs: Any) -> Any:
            encoded.append(hash(inputs["pixel_values"].float().cpu().numpy().tobytes()))
            return original(**inputs)

        def ours() -> None:
            transition = update(
                vlm, self.store, parse(vlm, self.store, [Shot(self.history, self.probe.told)]), self.probe.action
            )
            judge(vlm, self.store, self.clip[-1:], transition.checklist(still=True))
            judge(vlm, self.store, self.clip, transition.checklist())

        def official() -> None:
            for call in range(AGENT_CALLS):
                count = 1 + (call < AGENT_IMAGES - AGENT_CALLS)
                self.plain([*self.history[call % 7 :][:count], f"{self.probe.told} Describe it in JSON."], AGENT_TOKENS)

        encoder.get_image_features = counted
        took = timed(ours)
        encoder.get_image_features = original
        row("Parse, update and checks", took, timed(official), "target 3")
        print(f"  {len(encoded)} frames were encoded, {len(encoded) - len(set(encoded))} of them twice")

    def json(self) -> None:
        view, task, replies = self.fresh().view([], SILENT), "Describe a red ball in a box, in JSON.", list[Sighting]()
        ours = timed(lambda: replies.append(view.reply([task], Sighting, 200)))
        tokens = len(self.vlm.reader.tokens(replies[0].model_dump_json().replace(":", ": ").replace(",", ", ")))
        row(f"Constrained JSON, {tokens} tokens", ours, timed(lambda: self.plain([task], tokens)), "target 1.5")

    def sampling(self) -> None:
        peaks, frames = [], [frame.resize((256, 160)) for frame in self.history]
        for minutes in (1, 10):
            path = self.folder / f"{minutes}.mp4"
            write_video(path, (frames[index // 4 % 8] for index in range(minutes * 60 * 16)), 16)
            tracemalloc.start()
            sample_frames(path, 8)
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        whole = timed(lambda: sum(1 for _ in read_frames(path)))
        row("Sampling a 10-minute clip", timed(lambda: sample_frames(path, 8)), whole, "target 10")
        print(f"  Python's peak memory: {peaks[0]:.1f} MB for 1 minute, {peaks[1]:.1f} MB for 10")

    def repeat(self) -> None:
        """The whole command, start-up included."""
        command: list[Any] = [sys.executable, "-m", "worldstate.cli", "continue", history_path(self.folder, self.probe)]
        command += ["--history", self.probe.told, "--prompt", self.probe.action, "--vlm", self.name]
        command += ["--out", self.folder / "out", "--cache", self.folder / "cache"]
        first, again = (timed(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(2))
        row("Repeating a finished run", again, first, "target 20")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(sys.argv[1] if sys.argv[1:] else "smolvlm2-500m", Path(scratch))
        for name in sys.argv[2:] or ("questions", "continuation", "json", "sampling", "repeat"):
            getattr(bench, name)()
