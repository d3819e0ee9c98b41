"""The settings that a story's folder remembers, so that a later command need give only those that change."""

import shlex
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ...backends.catalogue import DEFAULT_PRESET, Offload, Quantization, catalogue
from ...backends.external.functions import UserFunction
from ...backends.remote.profiles import PROFILE_PREFIX
from ...errors import InputError
from ...judge.checklist import DEFAULT_JUDGE_FRAMES
from ...media.store import Store
from ...pipeline.model_selection import FILM_ROLES
from ...pipeline.record import OnFailure, Settings
from ...state.values import Document, FrameHash, FrozenMap
from ..planning import DEFAULT_STEPS, MAX_STEPS, Story

SETTINGS_FILE = "story-settings.json"

_SHOT_DEFAULTS = Settings()
_SHOT_OPTIONS = ("seed", "width", "height", "length", "hold_colour", "edit_attempts", "render_attempts", "on_failure")


class StorySettings(Document):
    """A story's settings. Each has the name and the default of an option of `worldstate story`."""

    format: Literal["worldstate/story-settings@1"] = "worldstate/story-settings@1"
    seed: int = _SHOT_DEFAULTS.seed
    width: int = _SHOT_DEFAULTS.width
    height: int = _SHOT_DEFAULTS.height
    length: int = _SHOT_DEFAULTS.length
    max_steps: int = Field(default=DEFAULT_STEPS, ge=1, le=MAX_STEPS)
    hold_colour: bool = True
    edit_attempts: int = _SHOT_DEFAULTS.edit_attempts
    render_attempts: int = _SHOT_DEFAULTS.render_attempts
    on_failure: OnFailure = _SHOT_DEFAULTS.on_failure
    frames: int = DEFAULT_JUDGE_FRAMES
    image: FrameHash | None = None
    clip: FrameHash | None = None
    preset: str = DEFAULT_PRESET
    vlm: str | None = None
    reasoner: str | None = None
    editor: str | None = None
    renderer: str | None = None
    shot_renderer: FrozenMap[str] | None = None
    """The renderers that directions can name, each as a user would type it for `renderer`."""
    quantize: Quantization = "none"
    threshold: str | None = None
    offload: Offload = "auto"
    full: bool = False

    @classmethod
    def names(cls) -> list[str]:
        """Returns the name of each setting."""
        return [name for name in cls.model_fields if name != "format"]

    @classmethod
    def of_shots(cls, settings: Settings) -> "StorySettings":
        """Returns the settings that make shots like this, with the rest at their defaults."""
        values = {name: getattr(settings, name) for name in _SHOT_OPTIONS}
        return cls(frames=settings.judge_frames, **values)

    def for_shots(self) -> Settings:
        """Returns the settings of each shot."""
        values = {name: getattr(self, name) for name in _SHOT_OPTIONS}
        return Settings(judge_frames=self.frames, **values)

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of the first image."""
        if self.image:
            yield self.image

    def clips(self) -> Iterator[str]:
        """Yields the hash of the first clip."""
        if self.clip:
            yield self.clip

    def changed(self) -> dict[str, Any]:
        """Returns the settings that differ from their defaults, by name."""
        return self.model_dump(exclude_defaults=True)

    def updated(self, given: Mapping[str, Any], reset: Collection[str] = ()) -> "StorySettings":
        """Returns a copy in which those in `reset` have their defaults, and then the given ones their new values."""
        kept = self.changed()
        for option in reset:
            name = option.strip().lstrip("-").replace("-", "_")
            if name == "all":
                kept.clear()
            elif name not in self.names():
                options = ", ".join(known.replace("_", "-") for known in self.names())
                raise InputError(f"There is no setting '{option}' to reset. Choose from: {options}, all.")
            kept.pop(name, None)
        if "image" in given or "clip" in given:
            # A film has one beginning, so a new one replaces the old.
            kept.update(image=None, clip=None)
        values = {**kept, **given}
        if "shot_renderer" in kept and "shot_renderer" in given:
            values["shot_renderer"] = {**kept["shot_renderer"], **given["shot_renderer"]}
        return StorySettings(**values)

    def check_consent(self, given: Mapping[str, Any]) -> None:
        """Raises InputError if a Python function or a hosted model is only remembered, since a folder may be shared."""
        models = [(role, "", getattr(self, role), given.get(role)) for role in ("editor", "renderer")]
        for name, specifier in (self.shot_renderer or {}).items():
            models.append(("shot-renderer", f"{name}=", specifier, given.get("shot_renderer", {}).get(name)))
        arguments = []
        resets = []
        for option, prefix, specifier, given_specifier in models:
            if not specifier or specifier == given_specifier:
                continue
            if specifier.startswith(PROFILE_PREFIX) or UserFunction.parse(specifier):
                arguments += [f"--{option}", prefix + specifier]
                resets.append(f"--reset {option}")
        if arguments:
            raise InputError(
                "This story was made with a Python function or a hosted model, and a folder never runs code or buys "
                f"pictures by itself. Give {shlex.join(arguments)} again if you mean to use that, "
                f"or {' '.join(dict.fromkeys(resets))}."
            )

    def with_models(self, names: Mapping[str, str]) -> "StorySettings":
        """Returns a copy that selects the models with these names, by role, as far as the catalogue has them."""
        known = {role: name for role, name in names.items() if role in FILM_ROLES and name in catalogue().models}

        def replacements(preset: str) -> dict[str, str]:
            return {role: name for role, name in known.items() if getattr(catalogue().preset(preset), role) != name}

        closest = min([DEFAULT_PRESET, *catalogue().presets], key=lambda preset: len(replacements(preset)))
        return self.but(preset=closest, **replacements(closest))


def remember_settings(story: Story, model_names: Mapping[str, str], folder: Path, cache: Store) -> None:
    """Saves the settings of a story that did not come from the command, so that the command can go on with it."""
    image = cache.put(story.image) if story.image else None
    settings = StorySettings.of_shots(story.settings).but(max_steps=story.max_steps, image=image, clip=story.clip)
    settings.with_models(model_names).save(folder / SETTINGS_FILE, cache)
