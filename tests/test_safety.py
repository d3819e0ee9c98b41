"""The promises that make files safe to share and runs safe to lose."""

import json
import shutil
import subprocess
import sys
import zipfile
from contextlib import suppress

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.comfy import PACK
from support.datasets import continuation
from support.scripted import ScriptedEditor, ScriptedRenderer, reveal, shut_box
from support.worlds import CELLAR
from worldstate.agent.continuity import Continuity
from worldstate.agent.writing.transition import build_transition
from worldstate.backends.model_errors import reporting_model_errors
from worldstate.backends.protocols import SILENT
from worldstate.batch.benchmarks.statebench import read_statebench
from worldstate.errors import InputError, ModelError
from worldstate.harness.loading import read_world
from worldstate.media.store import Store
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.record import Record
from worldstate.pipeline.results import run_shot
from worldstate.state.archive import from_bundle, to_bundle
from worldstate.state.state import State
from worldstate.story.directions import read_directions
from worldstate.story.script import read_script

LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.just("../../x")
JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
)
PUNCTUATION = st.text("{}[]:,&*!|>'\"#-?%@`\\\n\t =.()01a\u00e9\u4e2d\0", max_size=6)
THINGS = st.sampled_from(
    ["Mara", "a red key", "the box", "three cups", "two cups", "the left cup", "9999 keys", "\u4e2d", "a"]
)
PLACES = ["inside {}", "under {}", "over {}", "with {}", "on the back of {}", "out of {}", "in 4 pieces", "on the left"]
PLACES += ["out of the picture", "gone", "open", "closed"]


def edited(text):
    """Returns a strategy for the text with a few characters typed over some part of it."""

    def overtype(start, length, typed):
        return text[:start] + typed + text[start + length :]

    return st.builds(overtype, st.integers(0, len(text)), st.integers(0, 9), PUNCTUATION)


@st.composite
def altered(draw, value):
    """Draws a copy of the JSON with one value, at any depth, replaced."""
    keys = ()
    if isinstance(value, dict):
        keys = list(value)
    elif isinstance(value, list):
        keys = range(len(value))
    if not keys or draw(st.integers(0, 5)) == 0:
        return draw(JSON)
    key = draw(st.sampled_from(keys))
    copy = value.copy()
    copy[key] = draw(altered(value[key]))
    return copy


@given(edited(CELLAR))
def test_a_mangled_world_loads_or_is_refused(text):
    with suppress(InputError):
        assert read_world(text, "w.yaml", PACK).actions


@given(st.data())
def test_a_mangled_state_or_dataset_loads_or_is_refused(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp() / "fuzz"
    folder.mkdir(exist_ok=True)
    state = json.loads((PACK / "tests" / "fixtures" / "released_shot" / "state.json").read_text())
    (folder / "a.json").write_text(json.dumps(data.draw(altered(state))))
    with suppress(InputError):
        assert all(len(frame) == 32 for frame in State.read(folder / "a.json").held_frames())
    (folder / "a.json").write_text(json.dumps([data.draw(altered(continuation("a")))]))
    with suppress(InputError):
        assert all(path.is_relative_to(folder) for path in read_statebench(folder / "a.json").cases[0].missing)


@given(altered({"scenes": [{"video_prompts": ["a"], "cut": [True]}]}), edited("1. CUT: a\n2: seed = 4\n1-2: approve"))
def test_a_mangled_script_or_direction_loads_or_is_refused(published, typed):
    for text, is_json in ((json.dumps(published), True), (typed, False)):
        with suppress(InputError):
            assert all(shot.prompt for shot in read_script(text, is_json=is_json).shots)
    with suppress(InputError):
        assert len(read_directions(typed[10:], 2)) == 2


class RandomReasoner:
    """Gives any answer that fits the form, with names from a short list wherever the form lets it choose words."""

    name = identity = "babbler"

    def __init__(self, data):
        self.draw = data.draw

    def write(self, prompt, question, form, monitor, attempt=0):
        thing = self.draw(THINGS)
        other = self.draw(THINGS)
        place = self.draw(st.sampled_from(PLACES)).format(other)
        sentences = [f"{thing} ends up {place}.", f"{thing} swaps with {other}.", f"{thing} is taken out."]
        sentences += [f"It was mixed. Now it looks {place}.", f"It was torn {place}. Now it looks like {other}."]
        sentences += [
            f"It reveals {thing} {place}.",
            f"{thing} is seen again.",
            f"Mara takes {thing}.",
            f"{thing} is gone.",
        ]
        lists = f"People: {self.draw(THINGS)}\nThings: {thing}, {other}, {self.draw(THINGS)}\nFound: {other}"
        return "\n".join([lists, *self.draw(st.permutations(sentences))])

    def choose(self, prompt, question, options, monitor):
        chosen = self.draw(st.sampled_from(options))
        return [float(option == chosen) for option in options]


@given(st.lists(st.tuples(st.booleans(), st.lists(THINGS, max_size=4)), max_size=4), st.data())
def test_any_answers_make_a_possible_story(shots, data):
    reasoner = RandomReasoner(data)
    continuity = Continuity(State(), reasoner)
    for is_cut, words in shots:
        prompt = f"We see three things: {', '.join(words)}."
        before = continuity.cut_to(prompt) if is_cut else continuity.state
        state = continuity.accept(continuity.play(prompt).state)
        assert State.model_validate_json(state.model_dump_json()) == state
        assert build_transition(before, state, prompt).checklist().questions


def test_a_bundle_brings_its_pictures_and_a_damaged_one_is_refused(cache, tmp_path):
    state = shut_box(cache)
    elsewhere = Store(tmp_path / "elsewhere")
    bundle = to_bundle(state, cache)
    assert from_bundle(bundle, elsewhere) == state and all(elsewhere.get(frame) for frame in state.held_frames())
    for damaged in ("", "\u00e9", bundle[:900], bundle[:2000] + "AAAA" + bundle[2004:]):
        with pytest.raises(InputError, match="not a whole bundle"):
            from_bundle(damaged, elsewhere)


def test_out_of_memory_says_what_to_lower_and_keeps_the_finished_stages(cache, tmp_path):
    def too_large(request):
        with reporting_model_errors("The renderer", "Lower the size or length.", SILENT):
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")

    editor = ScriptedEditor()
    record = Record(transition=reveal(cache))
    with pytest.raises(ModelError, match=r"ran out of memory\. Lower the size"):
        run_shot(record, Backends(cache, None, editor, ScriptedRenderer(too_large)), tmp_path)
    assert Record.read(tmp_path / "record.json").next_stage == "render"
    assert (
        run_shot(record, Backends(cache, None, editor, ScriptedRenderer()), tmp_path).state
        and len(editor.requests) == 1
    )


def test_markup_in_a_name_stays_text_in_a_report(cache, tmp_path):
    transition = reveal(cache)
    named = transition.before.with_entity(transition.before.entity("box").but(name="<script>alert(1)</script>"))
    run_shot(
        Record(transition=transition.but(before=named)),
        Backends(cache, None, ScriptedEditor(), ScriptedRenderer()),
        tmp_path,
    )
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;alert" in page and "<script" not in page


@pytest.mark.slow
def test_the_wheel_has_every_module_and_data_file_and_pins_no_torch(tmp_path):
    source = shutil.copytree(
        PACK, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "out", "build")
    )
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name.removeprefix("worldstate/") for name in wheel.namelist()}
        needs = wheel.read(next(name for name in packed if name.endswith("METADATA"))).decode().splitlines()
    not_packed = ("tests", "docs", "benchmarks", "workflows", "web", "build", "worldstate.egg-info")
    own = {path.relative_to(source).as_posix() for path in source.glob("*/**/*.*")}
    own = {name for name in own if not name.startswith(not_packed)} | {"models.json"}
    assert own - packed == set() and {"Requires-Dist: torch", "Requires-Dist: torchvision"} <= set(needs)
