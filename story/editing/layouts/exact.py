"""Edits a script's values, and writes them as exact JSON. It can make any edit to any script."""

from collections.abc import Iterator

from ....errors import InputError
from ....state.typed_text import single_spaced
from ...script import Script, ScriptShot, read_script
from ...script.formats.exact import write_exact
from ...script.notation.marks import take_marks
from ...script.sequence import CUTS
from .layout import with_item_moved

_CUT = "CUT: "


def typed_shot(text: str) -> ScriptShot:
    """Returns the one shot that a user has typed, as a line of a script. It raises InputError if that is not one."""
    line = single_spaced(text)
    if not line:
        raise InputError("Write what happens in the shot.")
    script = read_script(line, "This shot")
    if len(script.shots) > 1:
        raise InputError(f"This reads as {len(script.shots)} shots. Add them one at a time.")
    # The reader makes a cut of any script's first shot.
    return script.shots[0].but(cut=not CUTS.isdisjoint(take_marks(line).before))


class ExactLayout:
    """A script as values. A shot is a cut wherever the place, the time of day or the timeline changes."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._shots = list(script.shots)

    def source(self, index: int) -> str:
        """Returns the shot's prompt, after its mark if it is a cut."""
        shot = self._shots[index]
        return _CUT + shot.prompt if shot.cut and index > 0 else shot.prompt

    def rewritten(self, index: int, source: str) -> Iterator[str]:
        """Yields the text with this shot's prompt and cut replaced, and whatever else the source gives."""
        shot = self._shots[index]
        typed = typed_shot(source)
        given = {name: value for name, value in typed if name in typed.model_dump(exclude_defaults=True)}
        quotations = tuple(quotation for quotation in shot.quotations if quotation.remainder in typed.prompt)
        shots = list(self._shots)
        shots[index] = shot.but(cut=typed.cut, quotations=quotations).but(**given)
        yield self._written(shots)

    def inserted(self, index: int, action: str) -> Iterator[str]:
        """Yields the text with a new shot, which has its neighbour's setting unless it gives its own."""
        neighbour = self._shots[max(index - 1, 0)]
        shot = typed_shot(action)
        if not shot.place:
            shot = shot.but(place=neighbour.place, time_of_day=neighbour.time_of_day)
        if shot.flashback is None:
            shot = shot.but(flashback=neighbour.flashback)
        yield self._written([*self._shots[:index], shot, *self._shots[index:]])

    def removed(self, index: int) -> Iterator[str]:
        """Yields the text without this shot."""
        yield self._written([*self._shots[:index], *self._shots[index + 1 :]])

    def moved(self, index: int, to: int) -> Iterator[str]:
        """Yields the text with this shot elsewhere."""
        yield self._written(with_item_moved(self._shots, index, to))

    def _written(self, shots: list[ScriptShot]) -> str:
        settled = []
        for previous, shot in zip([None, *shots], shots, strict=False):
            must_cut = previous is None or previous.fades_out or _setting(previous) != _setting(shot)
            settled.append(shot.but(cut=shot.cut or must_cut))
        return write_exact(self._script.but(shots=tuple(settled)))


def _setting(shot: ScriptShot) -> tuple[str, str, bool]:
    return shot.place, shot.time_of_day, bool(shot.flashback)
