"""`worldstate demo`: continues a sample clip and plays a bundled world, so that a first run needs no input."""

from contextlib import ExitStack
from pathlib import Path

from ..agent.parse import DEFAULT_FRAME_COUNT, Shot, parse
from ..agent.update import update
from ..backends.protocols import Monitor
from ..harness.game import Play
from ..harness.loading import DEMO_WALKTHROUGH, DEMO_WORLD, example_worlds, load_world
from ..media import sample
from ..media.moments import sample_moments
from ..media.video import write_video
from ..pipeline.earlier_results import keeping_earlier
from ..pipeline.loop import Backends
from ..pipeline.record import Record, Settings
from ..pipeline.results import irreplaceable_files, run_shot
from .continue_ import summarise_shot
from .shared import options
from .shared.console import command
from .shared.play_session import PlaySession

# Both are less than usual, to keep the demo short on a CPU.
_FRAMES_PER_TURN = 49
_JUDGED_FRAMES = 3


def demo(
    out: options.Out = Path("out/demo"),
    preset: options.Preset = options.DEFAULT_PRESET,
    seed: options.Seed = 0,
    yes: options.Yes = False,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Continue a clip in which a ball is shut in a box, and play an episode of a bundled world."""
    with command(as_json) as terminal, ExitStack() as held:
        store = options.open_cache(cache)
        held.enter_context(options.hold_output_folder(out, store, "shot"))
        held.enter_context(options.hold_output_folder(out, store, "demo"))
        world = load_world(example_worlds()[DEMO_WORLD])
        session = PlaySession(
            play=Play.new(world, seed),
            terminal=terminal,
            cache=store,
            models=options.ModelChoice(preset, yes=yes),
            out=out / "episode",
            settings=Settings(seed=seed, length=_FRAMES_PER_TURN, judge_frames=_JUDGED_FRAMES),
        )
        held.enter_context(session)
        session.save()

        history_path = out / "history.mp4"
        write_video(history_path, sample.sample_clip(), sample.FPS)
        # Both parts use the session's models, so that each is loaded once.
        with keeping_earlier(irreplaceable_files(out), terminal.say):
            record = _continue_sample(history_path, session.backends, seed, out, terminal.monitor)
        session.run_script(list(DEMO_WALKTHROUGH))

        shot_document, shot_text = summarise_shot(record, out)
        episode_document, episode_text = session.finish()
        terminal.result({**shot_document, "episode": episode_document}, f"{shot_text}\n\n{episode_text}")


def _continue_sample(history_path: Path, backends: Backends, seed: int, out: Path, monitor: Monitor) -> Record:
    """Reads the state of the sample clip, and films the shot that follows it."""
    history = Shot(sample_moments(history_path, DEFAULT_FRAME_COUNT), sample.HISTORY)
    state = parse(backends.reader, backends.cache, [history], monitor=monitor, reasoner=backends.reasoner)
    transition = update(backends.reader, backends.cache, state, sample.PROMPT, monitor, backends.reasoner)
    record = Record(transition=transition, settings=Settings(seed=seed))
    return run_shot(record, backends, out, monitor)
