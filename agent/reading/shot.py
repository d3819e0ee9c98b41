"""Reads one shot's prompt into the state that it leaves. Parse, Update and stories all go through `read_shot`.

The reasoner answers a few short questions, each about one thing and each in a whole sentence. That is the form in
which a small model is right most often. Code turns the sentences into changes, and does the counting.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...backends.protocols import SILENT, Monitor, Reasoner
from ...state.state import State, existing_entities, visible_entities
from ..appearance.catching_up import catch_up_on_looks
from ..questions.camera import CameraMovement, ask_camera_movement, ask_if_light_changes, turn_camera_away
from ..questions.filling import fill_containers
from ..questions.hiding_places import open_hiding_places
from ..questions.leaving import apply_departures, follow_people
from ..questions.places.context import PlaceReport
from ..questions.places.question import note_unknown_hiding_places, place_things
from ..questions.recalling import recall_missed_things
from ..questions.returning import bring_back_absent, show_latecomers
from ..questions.sides import assign_sides, find_pair
from ..questions.taking import finish_transfers, singled_out_ids, take_out_named, take_out_placed
from ..questions.things import find_things
from ..questions.vacancies import clear_refilled_places, show_vacated_places
from .phrases import is_mentioned
from .prompt_memory import remember_prompt
from .queries import relevant_ids, visible_ids
from .session import ReadingSession


@dataclass(frozen=True)
class CutReading:
    """What the reasoner has said of a shot already, when the cut to it was read."""

    named_ids: Sequence[str]
    """The entities that the shot names."""
    latecomer_ids: Sequence[str]
    """Those of them that its first frame leaves out, and that come into view during it."""
    setting: str
    """Where it is set."""
    location: str = ""
    """The name of its place."""


@dataclass(frozen=True)
class ShotOutcome:
    """What a shot's prompt says: the state at its end, and whether the camera and the light change."""

    state: State
    camera_moves: bool = False
    relights: bool = False
    named_ids: Sequence[str] = ()
    """The entities that the shot names."""
    setting: str = ""
    """The place that it names, if any."""


def read_shot(
    reasoner: Reasoner,
    before: State,
    shot: str,
    monitor: Monitor = SILENT,
    *,
    offstage_ids: Collection[str] = (),
    distant_ids: Collection[str] = (),
    recent_ids: Sequence[str] = (),
    cut: CutReading | None = None,
) -> ShotOutcome:
    """Returns what is true at the end of a shot, given its prompt and the state before it.

    The entities in `offstage_ids` are in another scene, unless the shot names them. The reasoner is not reminded of
    those in `distant_ids`, since a small model lists whatever it is told of. `recent_ids` lists the entities that
    earlier shots had, the last seen first.
    """
    session = ReadingSession(reasoner, before, monitor)

    # Who and what is in the shot, and how is it filmed?
    known_ids, named_ids = _find_entities(session, shot, distant_ids, recent_ids, cut)
    camera = ask_camera_movement(session, shot)
    relights = ask_if_light_changes(session, shot)

    # What comes into the picture?
    opening_ids = visible_ids(session.state)
    latecomer_ids = cut.latecomer_ids if cut else ()
    show_latecomers(session, latecomer_ids)
    still_away_ids = show_vacated_places(session, shot, named_ids, camera.moves)
    named_ids = [entity_id for entity_id in named_ids if entity_id not in still_away_ids]
    bring_back_absent(session, shot, named_ids, [*offstage_ids, *still_away_ids], camera.moves)

    # What ends up where?
    reachable_ids = _reachable_ids(session.state, shot, named_ids, [*opening_ids, *latecomer_ids])
    places, taken_ids = _move_things(session, shot, known_ids, named_ids, reachable_ids)

    # What leaves the picture?
    apply_departures(session, shot, places, [*opening_ids, *taken_ids], camera.moves)
    follow_people(session, shot, places, reachable_ids)
    if camera is CameraMovement.TURNING_AWAY:
        turn_camera_away(session, places.in_view_ids)
    note_unknown_hiding_places(session, places)

    # What has become of the things that are seen again, and was any of them missed?
    catch_up_on_looks(session, shot)
    if not still_away_ids:
        recall_missed_things(session, shot, named_ids, camera)

    state = clear_refilled_places(session.state)
    state = remember_prompt(state, shot, named_ids)
    return ShotOutcome(state, camera.moves, relights, named_ids, session.setting)


def _find_entities(
    session: ReadingSession, shot: str, distant_ids: Collection[str], recent_ids: Sequence[str], cut: CutReading | None
) -> tuple[list[str], list[str]]:
    """Returns the ids of the earlier entities that questions remind the reasoner of, and of those the shot names."""
    known_ids = relevant_ids(session.before, shot, recent_ids)
    known_ids = [entity_id for entity_id in known_ids if entity_id not in distant_ids]
    if cut is None:
        named_ids: Sequence[str] = find_things(session, shot, known_ids)
    else:
        named_ids = cut.named_ids
        session.setting = cut.setting
        session.location = cut.location
        known_ids = [entity_id for entity_id in known_ids if entity_id in recent_ids]
    existing_ids = {entity.id for entity in existing_entities(session.state)}
    return known_ids, [entity_id for entity_id in named_ids if entity_id in existing_ids]


def _reachable_ids(state: State, shot: str, named_ids: Collection[str], present_ids: Collection[str]) -> list[str]:
    """Returns the ids of the visible entities that the shot may move.

    One that has only come back into view, and so is not in `present_ids`, stays as it was unless the text mentions it.
    """
    reachable_ids = []
    for entity in visible_entities(state):
        if is_mentioned(entity, shot) or (entity.id in named_ids and entity.id in present_ids):
            reachable_ids.append(entity.id)
    return reachable_ids


def _move_things(
    session: ReadingSession, shot: str, known_ids: Sequence[str], named_ids: Sequence[str], reachable_ids: Sequence[str]
) -> tuple[PlaceReport, list[str]]:
    """Opens hiding places, takes things out of them, and puts things where they end up.

    Returns what is left to do of the answer about places, and the ids of the things that were taken out.
    """
    opened_ids = open_hiding_places(session, shot, named_ids)
    taken_ids = take_out_named(session, shot, named_ids, opened_ids)

    movable_ids = list(reachable_ids)
    if not opened_ids:
        movable_ids += taken_ids
        if not taken_ids:
            movable_ids += singled_out_ids(session.state, shot)
    pair = find_pair(session, shot)
    movable_ids += pair.values()

    places = place_things(session, shot, known_ids, movable_ids, opened_ids, taken_ids)
    if not opened_ids:
        taken_ids += take_out_placed(session, shot, named_ids, places.brought_out_ids)
        fill_containers(session, shot, named_ids)
    finish_transfers(session, shot, places.transfers)
    assign_sides(session, shot, pair)
    return places, taken_ids
