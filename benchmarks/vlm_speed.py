"""Times WorldState's VLM stages against plain baselines, on one model and the same frames.

Run with: python benchmarks/vlm_speed.py [VLM [COMPARISON...]]
"""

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
from worldstate.agent.writing.transition import build_transition
from worldstate.backends.protocols import SILENT, Part
from worldstate.backends.vlm.local_vlm import TransformersVLM
from worldstate.judge.checklist import judge
from worldstate.media.video import read_frames, sample_frames, write_video
from worldstate.pipeline.cache import Cache, CachedVLM
from worldstate.probes.datasets import clip_path, history_path, write_statebench
from worldstate.probes.kinds import make_probe
from worldstate.probes.truth import true_states
from worldstate.state.checklist import Checklist, Question
from worldstate.state.values import Value

DEFAULT_VLM = "smolvlm2-500m"
COMPARISONS = ("questions", "continuation", "json", "sampling", "repeat")
"""Each is a method of `Benchmark`."""
FRAMES = 8
FPS = 16
THINGS = ("box", "ball", "dog", "lid", "shadow", "person")
REASONED_TOKENS = 180
"""The length of six answers in JSON, with a reason each."""

# The official agent's pattern of calls for one continuation.
AGENT_CALLS = 20
AGENT_IMAGES = 26
AGENT_TOKENS_PER_REPLY = 60


# These two are the schema of a constrained reply. They have no docstrings, which would be sent to the model with it.
class Entity(Value):
    color: Literal["red", "green", "blue", "yellow", "brown"]
    kind: Literal["object", "container", "person"]
    visible: bool


class Sighting(Value):
    first_entity: Entity
    second_entity: Entity
    camera_moves: bool


def timed(work: Callable[[], object]) -> float:
    """Returns how many seconds a call takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def print_comparison(name: str, seconds: float, baseline_seconds: float, *, target: float) -> None:
    """Prints WorldState's time beside the baseline's, with the speed-up and the one that is aimed for."""
    speedup = baseline_seconds / seconds
    times = f"{seconds:.2f} s against {baseline_seconds:.2f} s"
    print(f"{name}: {times}; {speedup:.2f} times faster (target {target})", flush=True)


class Benchmark:
    """A loaded VLM and the clips of one probe, with a method for each comparison."""

    def __init__(self, vlm_name: str, folder: Path) -> None:
        self.vlm_name = vlm_name
        self.folder = folder
        self.probe = make_probe("containment", seed=0)
        write_statebench([self.probe], folder)
        self.history = sample_frames(history_path(folder, self.probe), FRAMES)
        self.clip = sample_frames(clip_path(folder, self.probe, "right"), FRAMES)
        self.store = Cache(folder / "store")
        self.vlm = TransformersVLM(vlm_name)
        self._run_plain([self.history[0], "Warm up."], new_tokens=2)

    def questions(self) -> None:
        """Compares the judge's answers to six questions with a generated reply, and with one bare forward pass."""
        typed = Checklist(questions=tuple(Question(text=f"Is there a {thing} in the video?") for thing in THINGS))
        prompt = " ".join([*(question.text for question in typed.questions), "Answer in JSON, with a reason each."])
        before, after = true_states(self.probe)
        from_transition = build_transition(before, after, self.probe.action).checklist()
        # All but the first are repeated, to make up as many as there are typed questions.
        repeated = (*from_transition.questions, *from_transition.questions[1:])
        from_transition = from_transition.but(questions=repeated[: len(THINGS)])

        reasoned_seconds = timed(lambda: self._run_plain([*self.clip, prompt], new_tokens=REASONED_TOKENS))
        typed_seconds = timed(lambda: judge(self._fresh_vlm(), self.store, self.clip, typed, balanced=False))
        print_comparison("Six typed questions", typed_seconds, reasoned_seconds, target=3)
        bare_seconds = timed(lambda: self._run_plain(self.clip, new_tokens=0))
        print_comparison("The same, against a bare pass", typed_seconds, bare_seconds, target=0.87)
        transition_seconds = timed(lambda: judge(self._fresh_vlm(), self.store, self.clip, from_transition))
        print_comparison("A transition's questions", transition_seconds, reasoned_seconds, target=3)

    def continuation(self) -> None:
        """Compares the VLM's work for one continuation with the official agent's, and counts the frames encoded."""
        vlm = CachedVLM(self._fresh_vlm(), self.store)
        encoder: Any = self.vlm.weights.ready().model
        encode_image = encoder.get_image_features
        image_hashes = []

        def encode_and_count(**inputs: Any) -> Any:
            pixels = inputs["pixel_values"].float().cpu().numpy()
            image_hashes.append(hash(pixels.tobytes()))
            return encode_image(**inputs)

        encoder.get_image_features = encode_and_count
        seconds = timed(lambda: self._parse_update_and_judge(vlm))
        encoder.get_image_features = encode_image
        print_comparison("Parse, update and checks", seconds, timed(self._imitate_official_agent), target=3)
        repeats = len(image_hashes) - len(set(image_hashes))
        print(f"  {len(image_hashes)} frames were encoded, {repeats} of them twice")

    def json(self) -> None:
        """Compares a reply that is constrained to a schema with generating as many tokens freely."""
        view = self._fresh_vlm().view([], SILENT)
        prompt = "Describe a red ball in a box, in JSON."
        start = time.perf_counter()
        reply = view.reply([prompt], Sighting, 200)
        seconds = time.perf_counter() - start

        spaced_json = reply.model_dump_json().replace(":", ": ").replace(",", ", ")
        token_count = len(self.vlm.reader.tokens(spaced_json))
        free_seconds = timed(lambda: self._run_plain([prompt], new_tokens=token_count))
        print_comparison(f"Constrained JSON, {token_count} tokens", seconds, free_seconds, target=1.5)

    def sampling(self) -> None:
        """Compares sampling frames from a long clip with decoding all of it, and checks that memory does not grow."""
        short_clip = self._write_long_clip(minutes=1)
        long_clip = self._write_long_clip(minutes=10)
        short_peak = _peak_megabytes(lambda: sample_frames(short_clip, FRAMES))
        long_peak = _peak_megabytes(lambda: sample_frames(long_clip, FRAMES))
        decoding_seconds = timed(lambda: sum(1 for _ in read_frames(long_clip)))
        sampling_seconds = timed(lambda: sample_frames(long_clip, FRAMES))
        print_comparison("Sampling a 10-minute clip", sampling_seconds, decoding_seconds, target=10)
        print(f"  Python's peak memory: {short_peak:.1f} MB for 1 minute, {long_peak:.1f} MB for 10")

    def repeat(self) -> None:
        """Compares repeating a finished `continue` command with its first run, start-up included."""
        command: list[Any] = [sys.executable, "-m", "worldstate.cli", "continue", history_path(self.folder, self.probe)]
        command += ["--history", self.probe.history_prompt, "--prompt", self.probe.action, "--vlm", self.vlm_name]
        command += ["--out", self.folder / "out", "--cache", self.folder / "cache"]

        def run_command() -> None:
            subprocess.run(command, check=True, capture_output=True)

        first_seconds = timed(run_command)
        second_seconds = timed(run_command)
        print_comparison("Repeating a finished run", second_seconds, first_seconds, target=20)

    def _fresh_vlm(self) -> TransformersVLM:
        """Returns the VLM loaded, but with no frame encoded yet."""
        self.vlm.reader.forget()
        return self.vlm

    def _run_plain(self, parts: Sequence[Part], new_tokens: int) -> None:
        """Runs the model through transformers alone. With no new tokens, that is one bare forward pass."""
        processor = self.vlm.reader.processor
        model = self.vlm.weights.ready()
        text = str(processor.image_token).join(self.vlm.reader.layout(parts))
        pictures = [part for part in parts if not isinstance(part, str)]
        inputs = processor(text=text, images=pictures or None, add_special_tokens=False, return_tensors="pt")
        inputs = inputs.to(model.device)
        with torch.inference_mode():
            if new_tokens:
                model.generate(**inputs, do_sample=False, min_new_tokens=new_tokens, max_new_tokens=new_tokens)
            else:
                model(**inputs, logits_to_keep=1).logits.cpu()

    def _parse_update_and_judge(self, vlm: CachedVLM) -> None:
        state = parse(vlm, self.store, [Shot(self.history, self.probe.history_prompt)])
        transition = update(vlm, self.store, state, self.probe.action)
        judge(vlm, self.store, self.clip[-1:], transition.checklist(still=True))
        judge(vlm, self.store, self.clip, transition.checklist())

    def _imitate_official_agent(self) -> None:
        """Makes as many calls as the official agent does, with as many images and tokens."""
        calls_with_two_images = AGENT_IMAGES - AGENT_CALLS
        prompt = f"{self.probe.history_prompt} Describe it in JSON."
        for call in range(AGENT_CALLS):
            first = call % (FRAMES - 1)
            image_count = 2 if call < calls_with_two_images else 1
            images = self.history[first : first + image_count]
            self._run_plain([*images, prompt], new_tokens=AGENT_TOKENS_PER_REPLY)

    def _write_long_clip(self, minutes: int) -> Path:
        """Writes a small clip that loops the history's frames, holding each for a quarter of a second."""
        path = self.folder / f"{minutes}.mp4"
        pictures = [frame.resize((256, 160)) for frame in self.history]
        hold = FPS // 4
        frames = (pictures[index // hold % FRAMES] for index in range(minutes * 60 * FPS))
        write_video(path, frames, FPS)
        return path


def _peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6


def main() -> None:
    """Runs the comparisons that the command line names, or all of them."""
    vlm_name, *comparisons = sys.argv[1:] or [DEFAULT_VLM]
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(vlm_name, Path(scratch))
        for name in comparisons or COMPARISONS:
            getattr(benchmark, name)()


if __name__ == "__main__":
    main()
