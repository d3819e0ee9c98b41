"""The task that films a camera action: as clips that carry on from each other, and are then joined into one video."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from ...backends.catalogue import Canvas
from ...backends.protocols import Monitor, Renderer
from ...errors import InputError
from ...media.files import read_json
from ...media.images import Picture, read_image
from ...media.store import Store
from ...media.video import read_frames
from ...pipeline.joins.splice import Segment, write_spliced
from ...pipeline.loop import Backends, run_record
from ...pipeline.model_selection import Role
from ...pipeline.record import Record, Take
from ...scene.camera_commands import CameraCommand, Move, camera_prompt, require_command
from ...scene.stand_in import stage_path
from ...state.scene import Camera
from ...state.state import State
from ...state.transition import Transition
from ...state.values import MAX_DOCUMENT_BYTES
from ...story.timing import fewest_clips, frames_to_film
from ..cases import CameraAction, Inputs
from .generation import GenerationTask, Planner


class CameraClip(NamedTuple):
    """One clip's part of a camera command."""

    move: Move
    cameras: list[Camera]
    """One for each frame that is kept. The first is the last of the clip before."""


def plan_clips(command: CameraCommand, canvas: Canvas, length: int = 0) -> list[CameraClip]:
    """Divides a command among clips that a renderer can make. Each has one direction, so that its prompt is simple.

    `length` is the user's setting, which is the most frames in a clip.
    """
    moves = command.moves
    seconds = command.seconds / len(moves)
    steps = frames_to_film(seconds, cut=False, canvas=canvas) - 1
    count = fewest_clips(seconds, cut=False, canvas=canvas, length=length)
    if length:
        count = math.ceil(steps / (canvas.length_for(length) - 1))
    cameras = command.cameras(steps * len(moves) + 1)

    clips = []
    for index, move in enumerate(moves):
        boundaries = [index * steps + steps * number // count for number in range(count + 1)]
        for start, end in pairwise(boundaries):
            clips.append(CameraClip(move.part((end - start) / steps), cameras[start : end + 1]))
    return clips


class CameraTask(GenerationTask):
    """The making of one camera action's video: clip by clip in the loop, or whole by a user's workflow or function.

    Each clip is one stage, so a run that is cut off keeps the clips that it has.
    """

    format: Literal["worldstate/camera-job@1"] = "worldstate/camera-job@1"  # type: ignore[assignment]
    camera: CameraAction
    takes: tuple[Take, ...] = ()
    """The clips so far."""
    state: State | None = None
    """What the next clip carries on from."""
    clip_count: int | None = None
    """How many clips it takes. That depends on the renderer, so it is known once the first is made."""
    controlled: bool | None = None
    """Whether the loop's renderer was given the path as well as the prompt."""

    @classmethod
    def of(cls, inputs: Inputs, planner: Planner, store: Store, **fields: object) -> "CameraTask":
        """Returns a new task for these inputs, whose first frame it copies into the store."""
        image = store.put(_read_first_frame(inputs.image)) if inputs.image else None
        task = cls.model_validate(
            {"planner": planner, "prompt": inputs.prompt, "image": image, "camera": inputs.camera, **fields}
        )
        if image is None and not task.outside:
            raise InputError("This case has no first frame for the camera to start from. Add one to the dataset.")
        return task

    @property
    def command(self) -> CameraCommand:
        """Returns what the camera is to do."""
        return require_command(self.camera.command)

    def clips(self) -> Iterator[str]:
        """Yields the hash of each clip so far, of the tail that the next one needs, and of the finished video."""
        yield from super().clips()
        yield from self.held_clips()
        for take in self.takes:
            yield take.clip

    def needed_clips(self) -> list[str]:
        """Returns all its clips, since the worker of the next stage may not have made the earlier ones."""
        return list(self.clips())

    @property
    def stage(self) -> str | None:
        """Returns 'render' for each clip and then 'join', or else 'generate' for the whole video."""
        if self.delivered:
            return None
        if self.outside:
            return "generate"
        return "join" if len(self.takes) == self.clip_count else "render"

    @property
    def role(self) -> Role | None:
        """Returns the role of the model that the next stage needs, or None if it needs none."""
        return "renderer" if self.stage == "render" else None

    def advance(self, backends: Backends, monitor: Monitor) -> "CameraTask":
        """Films the next clip, or joins them all."""
        if self.stage == "join":
            return self._join(backends.cache, monitor)
        if backends.renderer is None:
            raise InputError("This stage needs a renderer.")
        return self._film_next_clip(backends, backends.renderer, monitor)

    def plan(self, store: Store) -> Transition:
        """Returns the whole action as one shot at 16 frames a second, for a model that makes it in one go."""
        return _shot(State(last_frame=self.image), self.prompt, self.command.cameras())

    def clips_to_film(self, canvas: Canvas) -> list[CameraClip]:
        """Returns the clips that a renderer with this canvas has yet to make."""
        clips = plan_clips(self.command, canvas, self.settings.length)
        if self.clip_count not in (None, len(clips)):
            raise InputError("This video was begun with another renderer. Give every server the same one.")
        return clips[len(self.takes) :]

    def next_record(self, clip: CameraClip) -> Record:
        """Returns the loop's record for the first of the clips to film, which starts where the last take ends."""
        before = self.state or State(last_frame=self.image)
        transition = _shot(before, camera_prompt([clip.move], self.camera.caption), clip.cameras)
        seed = self.settings.seed_for(len(self.takes) * self.settings.render_attempts)
        settings = self.settings.but(seed=seed, trim_to=len(clip.cameras), future_frame=False)
        return Record(transition=transition, settings=settings)

    def _film_next_clip(self, backends: Backends, renderer: Renderer, monitor: Monitor) -> "CameraTask":
        clips = self.clips_to_film(renderer.canvas)
        record = run_record(self.next_record(clips[0]), backends, monitor)
        # The draft renderer draws the path at any strength.
        follows_path = renderer.takes_control and (renderer.draft or self.settings.control_strength > 0)
        return self.but(
            takes=(*self.takes, record.take.but(tail=None)),
            state=record.state,
            clip_count=len(self.takes) + len(clips),
            controlled=follows_path,
        )

    def _join(self, store: Store, monitor: Monitor) -> "CameraTask":
        segments = [Segment(store.get_clip(take.clip), cut=False) for take in self.takes]
        video, _ = store.put_written(lambda path: write_spliced(path, segments, monitor))
        return self.but(delivered=video, state=None)


def read_generation_task(path: Path) -> GenerationTask:
    """Returns the saved task that makes a case's clip, whether or not that is a camera action."""
    data = read_json(path, "job", MAX_DOCUMENT_BYTES)
    is_camera_task = isinstance(data, dict) and "camera" in data
    task_type = CameraTask if is_camera_task else GenerationTask
    return task_type.of_json(data, path)


def _shot(before: State, prompt: str, cameras: list[Camera]) -> Transition:
    """Returns a shot in which only the camera is told to move."""
    return Transition(
        before=before,
        after=before.but(tail=None),
        action=prompt,
        edit_instruction="",
        video_prompt=prompt,
        camera_moves=cameras[0] != cameras[1],
        staging=stage_path(cameras),
    )


def _read_first_frame(path: Path) -> Picture:
    """Returns a picture, or the first frame of a source video. No later frame of that is ever read."""
    if path.suffix.lower() == ".mp4":
        return next(read_frames(path))
    return read_image(path)
