"""A user's function as an editor or a renderer: what it may return, what it may declare, and how it fails."""

import numpy as np
import pytest
import torch
from PIL import Image

from support.clips import beep, beep_times, track, write_clip
from worldstate.backends.external.functions import UserFunction
from worldstate.backends.external.models import FunctionEditor, FunctionRenderer
from worldstate.backends.external.results import as_picture
from worldstate.backends.local import LocalModels
from worldstate.backends.protocols import SILENT, Announcement, EditRequest, Monitor, RenderRequest
from worldstate.errors import InputError, ModelError
from worldstate.pipeline.model_selection import ModelSelection
from worldstate.state.scene import Scene, Staging

SIZE = (96, 64)
HOLD = "def render(request):\n    return [request.first] * request.length\n"


def render(function, length=5, monitor=SILENT):
    request = RenderRequest(Image.new("RGB", SIZE), None, "A box opens.", length, seed=0)
    return FunctionRenderer(function).render(request, monitor)


PRINTING = Monitor(lambda text, done, total: isinstance(text, Announcement) and print(text))


def greys(rendering):
    return [frame.getpixel((0, 0))[0] for frame in rendering.frames]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("my models/v=2.py:render", "v=2.py:render"),
        ("lab.video:render", "lab.video:render"),
        ("profile:lab", None),
        ("draft-renderer", None),
        ("wan2.2-flf-14b=weights.py:old", None),
    ],
)
def test_a_function_is_told_from_a_profile_and_from_a_catalogue_model(text, label):
    function = UserFunction.parse(text)
    assert (function and function.label) == label


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((4, 6, 3), (255, 128, 0), np.uint8),
        np.full((4, 6, 3), (1.02, 0.502, -0.02), np.float32),
        torch.tensor([1.0, 0.502, 0.0], dtype=torch.float16, requires_grad=True).expand(4, 6, 3),
        Image.new("RGBA", (6, 4), (255, 128, 0, 255)),
    ],
)
def test_pictures_are_read_as_models_return_them(pixels):
    picture = as_picture(pixels)
    assert (picture.mode, picture.size, picture.getpixel((0, 0))) == ("RGB", (6, 4), (255, 128, 0))


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("None", "returned NoneType"),
        ("{'frames': []}", "returned dict"),
        ("[]", "no frames"),
        ("[[request.first]]", "type list"),
        ("numpy.zeros((5, 3, 64, 96))", r"shape \(3, 64, 96\)"),
        ("numpy.full((5, 64, 96, 3), -1.0)", "from -1 to -1"),
        ("numpy.full((5, 64, 96, 3), 200.0)", "from 200 to 200"),
        ("numpy.full((5, 64, 96, 3), numpy.nan)", "from nan to nan"),
        ("itertools.repeat(request.first.resize((2, 2)))", "more than 2,000 frames"),
        ("'absent.mp4'", "absent.mp4"),
    ],
)
def test_a_result_that_is_no_clip_is_refused_with_its_cause(write_function, result, message):
    function = write_function(f"import itertools, numpy\ndef render(request):\n    return {result}")
    with pytest.raises(InputError, match=message):
        render(function)


@pytest.mark.parametrize(
    ("made", "expected"), [(9, [0, 20, 40, 60, 80]), (5, [0, 10, 20, 30, 40]), (2, [0, 0, 0, 10, 10])]
)
def test_a_clip_is_fitted_between_its_first_and_last_frames_and_that_is_said(write_function, capsys, made, expected):
    function = write_function(f"""
        from PIL import Image
        def render(request):
            for index in range({made}):
                yield Image.new("L", request.first.size, index * 10)
    """)
    assert greys(render(function, monitor=PRINTING)) == expected
    assert (f"made {made} frames of 96x64 at 16 a second, which are fitted to 5" in capsys.readouterr().out) == (
        made != 5
    )


def test_a_video_keeps_its_sound_only_while_that_is_in_step(write_function, capsys, tmp_path):
    write_clip(tmp_path / "made.mkv", frames=20, tracks=[track((0, beep(2, at=1)))])
    function = write_function("def render(request):\n    return 'made.mkv'")

    same_duration = render(function, 33, PRINTING)
    assert [frame.size for frame in same_duration.frames] == [SIZE] * 33
    assert beep_times(same_duration.sound) == pytest.approx([1], abs=0.02)
    assert "sound" not in capsys.readouterr().out

    assert render(function, 9, PRINTING).sound is None
    assert "sound would be out of step" in capsys.readouterr().out


def test_an_editor_cannot_change_the_loops_frame_and_may_return_any_size(write_function):
    code = "def edit(request):\n    request.frame.paste('red', (0, 0, 96, 64))\n    return request.frame.resize((9, 9))"
    frame = Image.new("RGB", SIZE)
    edited = FunctionEditor(write_function(code, "edit")).edit(EditRequest(frame, (), "Open it.", "", 0), SILENT)
    assert (edited.size, edited.getpixel((0, 0))) == (SIZE, (255, 0, 0))
    assert frame.getpixel((0, 0)) == (0, 0, 0)


def test_attributes_say_what_the_model_takes(write_function):
    attributes = "render.canvas = {'width': 720, 'height': 480, 'length': 48, 'fps': 8}\nrender.takes_control = True"
    renderer = FunctionRenderer(write_function(HOLD + attributes))
    assert renderer.takes_control
    assert (renderer.canvas.size_for((1500, 1000)), renderer.canvas.length_for(), renderer.canvas.fps) == (
        (720, 480),
        48,
        8,
    )


@pytest.mark.parametrize(("strength", "grey"), [(0.5, 255), (0, 0)])
def test_a_strength_of_0_keeps_the_scene_from_a_function(write_function, strength, grey):
    function = write_function(
        "def render(request):\n"
        "    return [request.first.point(lambda level: 255 if request.staging else 0)] * request.length\n"
    )
    staging = Staging(keys=(Scene(),))
    request = RenderRequest(Image.new("RGB", SIZE), None, "It pans.", 5, 0, staging=staging, control_strength=strength)
    assert greys(FunctionRenderer(function).render(request, SILENT)) == [grey] * 5


@pytest.mark.parametrize("canvas", ["{'fps': 0}", "{'multiple': 0}", "{'frames': 49}", "(720, 480)"])
def test_a_wrong_canvas_is_refused_by_name(write_function, canvas):
    with pytest.raises(InputError, match=r"mine\.py:render: .*canvas"):
        FunctionRenderer(write_function(f"{HOLD}render.canvas = {canvas}"))


def test_an_error_names_the_users_own_line(write_function):
    function = write_function("import json\ndef render(request):\n    yield json.loads('{')")
    with pytest.raises(ModelError, match=r"mine\.py:render failed: JSONDecodeError.*\(mine\.py, line 3\)"):
        render(function)


def test_a_file_that_cannot_be_imported_says_so_every_time(write_function):
    function = write_function(f"{HOLD}import absent_package")
    for _ in range(2):
        with pytest.raises(InputError, match=r"No module named 'absent_package' \(mine\.py, line 3\)"):
            function.load()


def test_the_identity_follows_the_file_and_the_version(write_function):
    partial = "from functools import partial\nrender = partial(print, {})\n"
    codes = [partial.format(4), partial.format(8), partial.format(8) + "import os\nrender.version = os.getcwd()"]
    assert len({write_function(code).identity() for code in codes}) == 3

    function = write_function(HOLD)
    before = function.identity()
    function.load().version = "step 2000"
    assert function.identity() != before
    assert ModelSelection(renderer="mine.py:render").label("renderer") == "mine.py:render, step 2000"


def test_a_function_is_unloaded_when_another_model_needs_the_gpu(write_function):
    code = f"{HOLD}events = render.events = []\nrender.unload = lambda: events.append('unloaded')\n"
    function = write_function(code + "def edit(request):\n    events.append('edited')\n    return request.frame")
    models = LocalModels()
    renderer = models.function_renderer(function)
    editor = models.function_editor(UserFunction.parse("mine.py:edit"))
    frame = Image.new("RGB", SIZE)
    for _ in range(2):
        renderer.render(RenderRequest(frame, None, "", 5, 0), SILENT)
    editor.edit(EditRequest(frame, (), "", "", 0), SILENT)
    assert function.load().events == ["unloaded", "edited"]
