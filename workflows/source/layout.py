"""Places a workflow's nodes so that they can be read when the editor fits them all into a laptop's window.

The note is at the top left, with the nodes that a user seldom touches folded under it. The others stand in columns.
"""

from typing import NamedTuple

from ...batch.workers.api_graph import Json

_GROUP_COLOUR = "#3f789e"
_FOLDED_GROUP_COLOUR = "#8a8a8a"
_FOLDED_GROUP_TITLE = "Models and other steps"

# Sizes, in the editor's pixels.
NOTE_WIDTH = 490
_WIDE_COLUMN = 468
_NARROW_COLUMN = 312
_MAX_WIDE_COLUMNS = 2
_FOLDED_PER_ROW = 2
_TITLE_HEIGHT = 30
_GROUP_TITLE_HEIGHT = 40
_GAP = 10
_BADGE_HEIGHT = 24
"""The classic style draws the pack's name above a node."""
_FOLDED_WIDTH = 225
_FOLDED_ROW_HEIGHT = 64
"""It has room for the strip that Nodes 2.0 puts under a loader whose file is missing."""


class Column(NamedTuple):
    """Nodes in the editor's format that stand one under another, in a titled group."""

    title: str
    nodes: list[Json]


def lay_out(note: Json | None, columns: list[Column], others: list[Json]) -> list[Json]:
    """Gives the nodes their positions and widths, folds the `others`, and returns the groups that frame them."""
    groups = []
    top = 0
    if note:
        note["pos"] = [0, _TITLE_HEIGHT]
        top = _TITLE_HEIGHT + note["size"][1] + 2 * _GAP
    if others:
        groups.append(_fold(others, top))

    pitch = _WIDE_COLUMN if len(columns) <= _MAX_WIDE_COLUMNS else _NARROW_COLUMN
    left = NOTE_WIDTH + _GAP if note or others else 0
    for column in columns:
        groups.append(_stack(column, left, width=pitch - _GAP))
        left += pitch
    return [{"id": number, **group} for number, group in enumerate(groups, start=1)]


def _stack(column: Column, left: int, width: int) -> Json:
    """Puts a column's nodes one under another, and returns their group."""
    top = _GROUP_TITLE_HEIGHT
    for node in column.nodes:
        _, height = node["size"]
        if node["flags"].get("collapsed"):
            height = 0
        node["size"] = [width - 2 * _GAP, height]
        node["pos"] = [left + _GAP, top + _TITLE_HEIGHT]
        top += _TITLE_HEIGHT + height + _BADGE_HEIGHT
    return _group(column.title, [left, 0, width, top - _BADGE_HEIGHT + _GAP], _GROUP_COLOUR)


def _fold(nodes: list[Json], top: int) -> Json:
    """Collapses the nodes to their titles, puts them in rows, and returns their group."""
    column_pitch = (NOTE_WIDTH - _GAP) // _FOLDED_PER_ROW
    row_count = -(-len(nodes) // _FOLDED_PER_ROW)
    for index, node in enumerate(nodes):
        column, row = divmod(index, row_count)
        node["flags"] = {"collapsed": True}
        # Nodes 2.0 fits the window to a folded node's size too. The editor gives it its full size after that.
        node["size"] = [_FOLDED_WIDTH, 0]
        row_top = top + _GROUP_TITLE_HEIGHT + _GAP + row * _FOLDED_ROW_HEIGHT
        node["pos"] = [_GAP + column * column_pitch, row_top + _TITLE_HEIGHT]
    height = _GROUP_TITLE_HEIGHT + row_count * _FOLDED_ROW_HEIGHT
    return _group(_FOLDED_GROUP_TITLE, [0, top, NOTE_WIDTH, height], _FOLDED_GROUP_COLOUR)


def _group(title: str, bounds: list[int], colour: str) -> Json:
    return {"title": title, "bounding": bounds, "color": colour, "flags": {}}
