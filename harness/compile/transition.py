"""Compiles the result of a turn into a `Transition`: the prompts, the checks and the 3D staging of one shot.

Only looks and narration reach a prompt, never a value or a rule.
"""

from ...state.state import State
from ...state.transition import MAX_EXPECTATIONS, Transition
from ..schema.scene_schema import DEFAULT_VIEW
from ..schema.variables import Ledger
from ..schema.world import World
from ..turns import TurnResult
from .cast import cast_references
from .expectations import (
    expected_at_end,
    expected_finds,
    expected_narration,
    find_alternatives,
    forbidden_in_clip,
    looks_like_an_alternative,
    watched_variables,
)
from .prompt_text import describe_setting, join_sentences, labelled_list
from .scene_keyframes import compile_staging, in_filmed_place


def compile_turn(
    world: World, turn_result: TurnResult, before: State, after: State, view: str = DEFAULT_VIEW
) -> Transition:
    """Returns the transition that films a turn. `view` is the camera move that is in force as it begins."""
    start = in_filmed_place(turn_result, turn_result.before)
    alternatives = find_alternatives(world, turn_result)

    finds = expected_finds(world, turn_result)
    must_see = [*finds, *expected_at_end(world, start, turn_result.after, alternatives)]
    end_phrases = [expectation.phrase for expectation in must_see]
    # Narration is checked only where nothing else tells the outcomes apart.
    is_ambiguous = not must_see or looks_like_an_alternative(world, turn_result, alternatives)
    if alternatives and is_ambiguous and not finds:
        must_see += expected_narration(turn_result)

    video_prompt = _video_prompt(world, start, turn_result.story, end_phrases)
    never_see = forbidden_in_clip(world, turn_result, alternatives, video_prompt)
    staging = compile_staging(world, turn_result, view)
    camera_moves = staging is not None and staging.keys[0].camera != staging.keys[-1].camera
    return Transition(
        before=before,
        after=after,
        action=turn_result.story,
        must_see=tuple(must_see[:MAX_EXPECTATIONS]),
        never_see=tuple(never_see[:MAX_EXPECTATIONS]),
        references=cast_references(world, before, turn_result.after),
        ends_on=join_sentences(*end_phrases),
        edit_instruction=_edit_instruction(turn_result.story, end_phrases),
        video_prompt=video_prompt,
        camera_moves=camera_moves,
        cut=turn_result.cut,
        staging=staging,
        watch=watched_variables(world, turn_result.after),
    )


def _video_prompt(world: World, start: Ledger, story: str, end_phrases: list[str]) -> str:
    return join_sentences(
        describe_setting(world, start),
        labelled_list("at first", world.phrases(start)),
        story,
        labelled_list("the shot ends on this, held for its last second", end_phrases),
    )


def _edit_instruction(story: str, end_phrases: list[str]) -> str:
    return join_sentences(
        f"edit Picture 1 to be the moment right after this: {story}",
        labelled_list("show", end_phrases),
        "keep the style and every identity",
    )
