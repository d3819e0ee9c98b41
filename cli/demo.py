"""`worldstate demo`."""

from pathlib import Path

from ..agent.parse import FRAMES, Shot, parse
from ..agent.update import update
from ..harness.game import Play
from ..harness.loading import WALKTHROUGH, WORLD, examples, load_world
from ..media import sample
from ..media.moments import sample_moments
from ..media.video import write_video
from ..pipeline.record import Record, Settings
from ..pipeline.results import run_shot
from .continue_ import summarise
from .shared import options
from .shared.console import command
from .shared.play_session import PlaySession

_TURN_LENGTH, _JUDGED_FRAMES = 49, 3
"""Less than usual, to keep the demo short on a CPU."""


def demo(
    out: options.Out = Path("out/demo"),
    preset: options.Preset = options.DEFAULT_PRESET,
    seed: options.Seed = 0,
    yes: options.Yes = False,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Continue a clip in which a ball is shut in a box, and play an episode of a bundled world."""
    with command(as_json) as terminal:
        store, history, models = options.open_cache(cache), out / "history.mp4", options.ModelChoice(preset, yes=yes)
        options.make_out(out, store)
        write_video(history, sample.sample_clip(), sample.FPS)
        settings = Settings(seed=seed, length=_TURN_LENGTH, judge_frames=_JUDGED_FRAMES)
        table = PlaySession(
            Play.new(load_world(examples()[WORLD]), seed), terminal, store, models, out / "episode", settings
        )
        backends, shot = table.backends, Shot(sample_moments(history, FRAMES), sample.HISTORY)
        state = parse(backends.reader, store, [shot], monitor=terminal.monitor, reasoner=backends.reasoner)
        transition = update(backends.reader, store, state, sample.PROMPT, terminal.monitor, backends.reasoner)
        record = run_shot(Record(transition=transition, settings=Settings(seed=seed)), backends, out, terminal.monitor)
        table.told = [table.act(action) for action in WALKTHROUGH]
        (document, text), (episode, told) = summarise(record, out), table.finish()
        terminal.result({**document, "episode": episode}, f"{text}\n\n{told}")
