"""Makes an `Editor` or a `Renderer` of a user's function. The function's attributes say what its model takes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import Field, ValidationError, field_validator

from ...errors import InputError
from ...media.images import Picture, Size, stretch
from ...state.editor_dialect import DEFAULT_DIALECT, EditorDialect
from ...state.values import Value, explain_validation_error
from ..canvas import default_canvas
from ..catalogue import Canvas
from ..protocols import Announcement, EditRequest, Monitor, Rendering, RenderRequest
from .functions import UserFunction
from .results import ReturnedClip, as_picture

_USUAL_MULTIPLE = 16
"""Most video models take only sides that are multiples of this."""

MakeRoom = Callable[["FunctionModel"], None]
"""Clears the GPU before a function is called."""


class _EditorAttributes(Value):
    max_references: int = Field(default=3, ge=0)
    dialect: EditorDialect = DEFAULT_DIALECT


class _RendererAttributes(Value):
    canvas: Canvas = Field(default_factory=dict, validate_default=True)
    takes_control: bool = False
    max_references: int = Field(default=0, ge=0)

    @field_validator("canvas", mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        """Takes from the default canvas whatever the user leaves out. A given length is always an allowed one."""
        if not isinstance(given, dict):
            return given
        canvas = default_canvas().but(multiple=_USUAL_MULTIPLE)
        length = given.get("length")
        if isinstance(length, int) and canvas.length_for(length) != length:
            canvas = canvas.but(length_step=1)
        return {**canvas.model_dump(), **given}


_Attributes = TypeVar("_Attributes", _EditorAttributes, _RendererAttributes)


def _read_attributes(function: UserFunction, kind: type[_Attributes]) -> _Attributes:
    loaded = function.load()
    given = {name: getattr(loaded, name) for name in kind.model_fields if hasattr(loaded, name)}
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise InputError(f"{function.label}: {explain_validation_error(error)}") from error


class FunctionModel:
    """What a function's editor and renderer have in common. It takes turns on the GPU as a diffusion model does."""

    draft = False
    estimated_bytes = 0
    """The size of the user's model is not known."""

    def __init__(self, function: UserFunction, make_room: MakeRoom | None = None) -> None:
        self.name = function.label
        self.identity = function.identity()
        self.loaded = False
        self._function = function
        self._callable = function.load()
        self._make_room = make_room

    @property
    def resident(self) -> bool:
        """Whether the model may be on the GPU, which is assumed once it has run."""
        return self.loaded

    def unload(self) -> None:
        """Calls the function's `unload` attribute, if it has one and has run since the last time."""
        unload = getattr(self._callable, "unload", None)
        if unload and self.loaded:
            with self._function.reporting_errors():
                unload()
        self.loaded = False

    def _call(self, request: EditRequest | RenderRequest, monitor: Monitor) -> Any:
        if self._make_room:
            self._make_room(self)
        monitor.report(f"Calling {self.name}")
        self.loaded = True
        return self._callable(request)


class FunctionEditor(FunctionModel):
    """An `Editor` that calls a function with each `EditRequest`."""

    def __init__(self, function: UserFunction, make_room: MakeRoom | None = None) -> None:
        super().__init__(function, make_room)
        attributes = _read_attributes(function, _EditorAttributes)
        self.max_references = attributes.max_references
        self.dialect = attributes.dialect

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        """Returns the function's picture, at the size of the frame."""
        own_copy = replace(request, frame=request.frame.copy(), references=_copies(request.references))
        with self._function.reporting_errors(monitor):
            picture = as_picture(self._call(own_copy, monitor))
        return stretch(picture, request.frame.size)


class FunctionRenderer(FunctionModel):
    """A `Renderer` that calls a function with each `RenderRequest`."""

    def __init__(self, function: UserFunction, make_room: MakeRoom | None = None) -> None:
        super().__init__(function, make_room)
        attributes = _read_attributes(function, _RendererAttributes)
        self.canvas = attributes.canvas
        self.takes_control = attributes.takes_control
        self.max_references = attributes.max_references
        self._warnings: set[str] = set()

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """Returns the function's clip, fitted to the size and the length of the request."""
        own_copy = replace(
            request,
            first=request.first.copy(),
            last=request.last and request.last.copy(),
            staging=request.followed_staging,
            lead_in=_copies(request.lead_in),
            references=_copies(request.references),
        )
        with self._function.reporting_errors(monitor):
            clip = ReturnedClip.of(self._call(own_copy, monitor))
        keeps_sound = clip.keeps_sound(request.length, self.canvas.fps)
        self._warn_of_fitting(clip, request, keeps_sound, monitor)
        frames = clip.fitted_frames(request.first.size, request.length)
        return Rendering(frames, sound=clip.sound if keeps_sound else None)

    def _warn_of_fitting(self, clip: ReturnedClip, request: RenderRequest, keeps_sound: bool, monitor: Monitor) -> None:
        """Says, once for each kind of clip, how what the function made is changed."""
        made = _describe_clip(clip.length, clip.size, clip.fps or self.canvas.fps)
        wanted = _describe_clip(request.length, request.first.size, self.canvas.fps)
        if made == wanted:
            return
        warning = f"{self.name} made {made}, which are fitted to {wanted}."
        if clip.sound is not None and not keeps_sound:
            warning += " Their sound would be out of step, and is left out."
        if warning not in self._warnings:
            self._warnings.add(warning)
            monitor.report(Announcement(f"{warning} To keep them as they are, give the function a `canvas`."))


def _copies(pictures: tuple[Picture, ...]) -> tuple[Picture, ...]:
    """Returns pictures that a function may draw on without changing the loop's own."""
    return tuple(picture.copy() for picture in pictures)


def _describe_clip(length: int, size: Size, fps: float) -> str:
    width, height = size
    return f"{length} frames of {width}x{height} at {fps:g} a second"
