"""Reads the JSON scripts of the ST-Bench benchmark, whose prompts are used exactly as they are published."""

from typing import Any

from ....errors import InputError
from ....state.values import Foreign
from ..shots import OptionalText, Prompt, Script, ScriptShot


class _JsonScene(Foreign):
    video_prompts: tuple[Prompt, ...]
    first_frame_prompt: tuple[OptionalText, ...] = ()
    cut: tuple[bool, ...] = ()


class _JsonStory(Foreign):
    story_name: str = ""
    scenes: tuple[_JsonScene, ...]


def is_st_bench(data: Any) -> bool:
    """Returns whether parsed JSON has scenes with `video_prompts`."""
    if not isinstance(data, dict) or not isinstance(data.get("scenes"), list):
        return False
    return any(isinstance(scene, dict) and "video_prompts" in scene for scene in data["scenes"])


def read_st_bench(data: Any, origin: str) -> Script:
    """Returns the script in parsed JSON."""
    story = _JsonStory.model_validate(data)
    shots = []
    for number, scene in enumerate(story.scenes, 1):
        shots += _shots_of_scene(scene, f"{origin}, scene {number}")
    return Script(title=story.story_name, shots=tuple(shots))


def _shots_of_scene(scene: _JsonScene, origin: str) -> list[ScriptShot]:
    """Unless the scene lists its cuts, only its first shot is one."""
    count = len(scene.video_prompts)
    cuts = scene.cut or [index == 0 for index in range(count)]
    openings = scene.first_frame_prompt or [""] * count
    for key, values in (("cut", cuts), ("first_frame_prompt", openings)):
        if len(values) != count:
            raise InputError(f"{origin}: there are {count} video_prompts and {len(values)} {key}.")
    return [
        ScriptShot(prompt=prompt, cut=cut, opening=opening)
        for prompt, cut, opening in zip(scene.video_prompts, cuts, openings, strict=True)
    ]
