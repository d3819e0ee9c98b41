"""A ten-shot script, and a maker of stories with scripted models."""

from support.pictures import room, with_spot
from support.reasoner import ScriptedReasoner, names
from support.scripted import ScriptedEditor, ScriptedRenderer
from worldstate.backends.protocols import Monitor
from worldstate.media.files import digest
from worldstate.media.images import image_hash
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.record import Settings
from worldstate.story.directions import read_directions
from worldstate.story.folder import make_story
from worldstate.story.planning import Story
from worldstate.story.script import read_script

KEY = """Mara stands at a desk with a brass key.
She hides the key in the drawer and shuts the drawer.
CUT: A cat sleeps on a fence.
The cat yawns.
CUT: A man paints the gate red.
CUT: A dog runs past a pond.
CUT: Mara walks along a street.
She waves.
CUT: Mara opens the drawer.
CUT: The gate swings in the wind."""
ANSWERS = {
    "Shot: Mara stands": names("Mara", "desk, brass key"),
    "She hides the key": names("Mara", "brass key, drawer", places="The brass key ends up inside the drawer."),
    "Shot: A cat": names(things="cat"),
    "Shot: The cat": names(things="cat"),
    "Shot: A man": names("man", "gate"),
    "Shot: A dog": names(things="dog"),
    "Shot: Mara walks": names("Mara", "street"),
    "Shot: Mara opens": names("Mara", "drawer", reveal="opened"),
    "Shot: The gate": names(things="gate"),
    "Action: Mara runs": {"steps": "Mara runs down the hill.\nShe stops."},
}
SHAPE = {"width": 160, "height": 96, "length": 9}


def painted(request):
    """Depends on all of the request, as a real editor's picture does."""
    number = int(digest(request.instruction, request.seed, [*map(image_hash, request.references)])[:6], 16)
    if request.purpose != "change":
        return room(number, request.frame.size)
    return with_spot(request.frame, (number % 200, number // 200 % 200, 255), 6 + number % 5)


class StoryMaker:
    """Makes stories in one folder, with scripted models whose requests a test can look at."""

    def __init__(self, folder):
        self.folder = folder / "story"
        self.cache = Cache(folder / "cache")
        self.vlm = None
        self.editor = ScriptedEditor(painted)
        self.renderer = ScriptedRenderer()
        self.reasoner = ScriptedReasoner(ANSWERS)

    def make(self, script, directions="", render=True, monitor=None, shape=SHAPE, **story_fields):
        self.editor.requests.clear()
        self.renderer.requests.clear()
        shot_list = read_script(script)
        settings = Settings(**shape, edit_attempts=1, hold_colour=True)
        story = Story(shot_list, read_directions(directions, len(shot_list.shots)), settings, **story_fields)
        backends = Backends(self.cache, self.vlm, self.editor, self.renderer if render else None, self.reasoner)
        return make_story(story, backends, self.folder, monitor or Monitor())

    def edit_request(self, purpose, words):
        (request,) = [r for r in self.editor.requests if r.purpose == purpose and words in r.instruction]
        return request

    def portrait(self, words):
        return image_hash(painted(self.edit_request("portrait", words)))
