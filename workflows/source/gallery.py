"""Lists the workflows that ComfyUI offers in its template browser.

ComfyUI offers each JSON file that lies directly in `workflows/`. Its title is the file's name, which also goes into a
URL without escaping, and its thumbnail is the JPEG of the same name.
"""

from collections.abc import Callable
from typing import NamedTuple

from ...media.images import Picture
from . import illustrations
from .model_sets import SETUP_TITLE
from .sketch import Sketch


class Template(NamedTuple):
    """An entry in the template browser."""

    title: str
    caption: str
    """What it does, in a few words on its thumbnail."""
    illustrate: Callable[[Sketch], None]
    needs_gpu: bool = False

    def thumbnail(self) -> Picture:
        """Draws its thumbnail."""
        sketch = Sketch()
        self.illustrate(sketch)
        return sketch.finish(self.caption, badge="GPU" if self.needs_gpu else "CPU")


GALLERY = {
    "stateagent_draft": Template("01 Start here", "What is hidden stays true", illustrations.start),
    "setup": Template(SETUP_TITLE, "Check, then download", illustrations.downloads),
    "stateagent_light": Template(
        "03 Continue a clip on a GPU", "What happens next?", illustrations.reveal, needs_gpu=True
    ),
    "shots_draft": Template("04 Shot after shot", "Chain shots into one film", illustrations.chain),
    "story_draft": Template("05 Film a story", "From a script to a film", illustrations.script),
    "story_light": Template(
        "06 Film a story on a GPU", "Approve shots, choose takes", illustrations.cards, needs_gpu=True
    ),
    "story_minimax_reference": Template(
        "07 Story with faces and voices", "Cast it yourself", illustrations.cast, needs_gpu=True
    ),
    "story_export_draft": Template(
        "08 Enlarge and export a story", "With subtitles and a timeline", illustrations.export
    ),
    "harness_turn_draft": Template("09 Play a game", "You choose, the rules decide", illustrations.actions),
    "harness_turn_light": Template(
        "10 Play a game on a GPU", "Each turn is filmed", illustrations.turns, needs_gpu=True
    ),
    "harness_twins_draft": Template("11 Compare twins", "One action, two hidden facts", illustrations.twins),
    "memory_score": Template("12 Find where a video drifts", "Plot what a video forgets", illustrations.drift),
}
"""The templates, by the names of their workflows."""


def editor_file(name: str) -> str:
    """Returns the path, from `workflows/`, of a workflow's file in the editor's format."""
    if name in GALLERY:
        return f"{GALLERY[name].title}.json"
    return f"more/{name}.json"
