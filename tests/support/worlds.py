"""Small worlds for tests."""

import textwrap
from pathlib import Path

from worldstate.harness.game import Play
from worldstate.harness.loading import read_world

CELLAR = """\
format: worldstate/world@1
title: The cellar
style: ink drawing
state:
  knows_word: {type: bool, start: false, hidden: true}
  breath: {type: int, start: 6, min: 0, max: 6, hud: bar}
  hatch.state:
    type: enum
    start: shut
    looks: {shut: the hatch is shut, open: the hatch stands open, jammed: the hatch is buckled}
  monk.inventory: {type: set, values: [bell, book], start: [bell], hud: list}
actions:
  read:
    does: The monk reads by the candle
    when: not knows_word and breath >= 2
    outcomes:
      - do: [knows_word = true, breath -= 2, give(monk, book)]
  speak:
    does: The monk speaks to the hatch
    when: hatch.state == 'shut'
    outcomes:
      - if: knows_word
        do: [hatch.state = 'open']
        shows: Daylight pours in
      - do: [hatch.state = 'jammed']
        shows: The wood groans
endings:
  free: {if: hatch.state == 'open'}
"""


def world(text=CELLAR, more="", folder=Path()):
    """Returns the world in `text` and `more`. They may be indented, and may leave out the format line."""
    text = textwrap.dedent(text)
    header = "" if "format" in text else "format: worldstate/world@1\n"
    return read_world(header + text + textwrap.dedent(more), "w.yaml", folder)


def played(source, *actions, seed=0, start=None):
    """Returns a new game of the world `source` after these actions, without video."""
    play = Play.new(source, seed, start)
    for action in actions:
        play = play.after(play.settle(action))
    return play
