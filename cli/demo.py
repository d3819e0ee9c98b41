"""`worldstate demo`."""

from pathlib import Path

from ..agent.parse import FRAMES, Shot, parse
from ..agent.update import update
from ..media import sample
from ..media.video import sample_frames, write_video
from ..pipeline.record import Record, Settings
from ..pipeline.results import run_shot
from . import options
from .console import command
from .continuing import summarise


def demo(
    out: options.Out = Path("out/demo"),
    preset: options.Preset = options.DEFAULT_PRESET,
    seed: options.Seed = 0,
    yes: options.Yes = False,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Continue a bundled clip in which a ball is shut in a box."""
    with command(as_json) as terminal:
        store, history = options.open_cache(cache), out / "history.mp4"
        write_video(history, sample.sample_clip(), sample.FPS)
        studio = options.ModelChoice(preset, yes=yes).open(store, terminal)
        shot = Shot(sample_frames(history, FRAMES), sample.HISTORY)
        state = parse(studio.reader, store, [shot], monitor=terminal.monitor)
        transition = update(studio.reader, store, state, sample.PROMPT, terminal.monitor)
        record = run_shot(Record(transition=transition, settings=Settings(seed=seed)), studio, out, terminal.monitor)
        terminal.result(*summarise(record, out))
