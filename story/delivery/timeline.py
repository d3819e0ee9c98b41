"""Describes an export as an OpenTimelineIO timeline, for an editing program.

Every time is in frames at the film's rate, and every track is as long as the film. Media is named relative to the
timeline, so the folder can be moved.
"""

from collections.abc import Iterator
from pathlib import PurePosixPath

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange
from opentimelineio.schema import Clip, ExternalReference, Gap, Timeline, Track, TrackKind, Transition, TransitionTypes

from .edit import Edit, PlacedShot
from .soundtrack import has_own_sound


def timeline_text(edit: Edit, title: str, music_file: str | None) -> str:
    """Returns the text of the timeline's file."""
    name = title or "Film"
    if edit.draft:
        name += " (draft)"
    width, height = edit.size
    metadata = {"worldstate": {"draft": edit.draft, "width": width, "height": height}}
    timeline = Timeline(name, global_start_time=_time(edit, 0), metadata=metadata)

    # Some programs ignore that a track is disabled. The takes therefore lie under the film, which covers them.
    timeline.tracks.extend(list(_take_tracks(edit)))
    timeline.tracks.append(_picture_track(edit))
    if any(has_own_sound(placed) for placed in edit.shots):
        timeline.tracks.append(_sound_track(edit))
    if music_file:
        music = _clip(edit, music_file, available=edit.length, start=0, length=edit.length)
        timeline.tracks.append(Track("Music", [music], kind=TrackKind.Audio))
    return str(otio.core.serialize_json_to_string(timeline))


def _picture_track(edit: Edit) -> Track:
    track = Track("Film", kind=TrackKind.Video)
    for placed in edit.shots:
        if placed.dissolve_in:
            track.append(_transition(edit, "Dissolve", placed.dissolve_in, placed.dissolve_in))
        _append_with_fades(track, edit, placed)
    return track


def _sound_track(edit: Edit) -> Track:
    track = Track("Sound", kind=TrackKind.Audio)
    for placed in edit.shots:
        if has_own_sound(placed):
            _append_with_fades(track, edit, placed)
        else:
            track.append(_gap(edit, placed.length))
    return track


def _append_with_fades(track: Track, edit: Edit, placed: PlacedShot) -> None:
    """Appends a shot. A fade is a transition between the shot and a gap that has no length."""
    if placed.fade_in:
        track.extend([_gap(edit, 0), _transition(edit, "Fade in", 0, placed.fade_in)])
    available = placed.dissolve_in + placed.length + placed.dissolve_out
    track.append(_clip(edit, placed.handles_file or placed.file, available, placed.dissolve_in, placed.length))
    if placed.fade_out:
        track.extend([_transition(edit, "Fade out", placed.fade_out, 0), _gap(edit, 0)])


def _take_tracks(edit: Edit) -> Iterator[Track]:
    """Yields disabled tracks, with each other take in its shot's place. One that is longer is trimmed to fit."""
    track_count = max(len(placed.shot.other_takes) for placed in edit.shots)
    for index in range(track_count):
        track = Track(f"Other takes {index + 1}", kind=TrackKind.Video)
        track.enabled = False
        for placed in edit.shots:
            used = 0
            if index < len(placed.shot.other_takes):
                take = placed.shot.other_takes[index]
                available = edit.take_length(placed, take)
                used = min(available, placed.length)
                clip = _clip(edit, placed.take_file(take), available, start=0, length=used)
                clip.enabled = False
                track.append(clip)
            if used < placed.length:
                track.append(_gap(edit, placed.length - used))
        yield track


def _clip(edit: Edit, file: str, available: int, start: int, length: int) -> Clip:
    """Returns a clip that is named after its file, since editing programs find moved media by name."""
    name = PurePosixPath(file).name
    reference = ExternalReference(file, available_range=_range(edit, 0, available))
    reference.name = name
    return Clip(name, reference, source_range=_range(edit, start, length))


def _transition(edit: Edit, name: str, before_cut: int, after_cut: int) -> Transition:
    return Transition(name, TransitionTypes.SMPTE_Dissolve, _time(edit, before_cut), _time(edit, after_cut))


def _gap(edit: Edit, length: int) -> Gap:
    return Gap(source_range=_range(edit, 0, length))


def _range(edit: Edit, start: int, length: int) -> TimeRange:
    return TimeRange(_time(edit, start), _time(edit, length))


def _time(edit: Edit, frames: int) -> RationalTime:
    return RationalTime(frames, float(edit.rate))
