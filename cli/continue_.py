"""The `worldstate continue` command, which adds one shot to a video or to a saved state."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from ..agent.parse import DEFAULT_FRAME_COUNT, MAX_FRAMES, check_prompt, match_prompts, parse
from ..agent.update import check_action, update
from ..errors import InputError
from ..media.moments import sample_moments
from ..pipeline.capabilities import check_future_frame
from ..pipeline.earlier_results import keeping_earlier
from ..pipeline.joins.tails import with_ending_of
from ..pipeline.record import Record, Settings
from ..pipeline.results import FILES, check_inputs_survive, irreplaceable_files, run_shot
from ..state.corrections import correct
from ..state.state import State
from ..state.words import describe_state
from .shared import options
from .shared.console import command
from .shared.option_groups import with_option_groups


@with_option_groups
def continue_video(
    videos: Annotated[list[Path] | None, typer.Argument(metavar="VIDEO...", help="The history, oldest first.")] = None,
    *,
    prompt: Annotated[str, typer.Option(help="What happens next.")],
    out: options.Out,
    history: Annotated[list[str] | None, typer.Option(help="The prompt that made the clip; repeat for each.")] = None,
    state: Annotated[Path | None, typer.Option(help="An earlier state.json to go on from.")] = None,
    corrections: Annotated[
        list[str] | None, typer.Option("--correct", help="Correct the parsed state, as in 'ball inside box'.")
    ] = None,
    trust_history: Annotated[
        bool, typer.Option("--trust-history", help="Count the history prompt as evidence, not only for names.")
    ] = False,
    frames: Annotated[
        int, typer.Option(min=2, max=MAX_FRAMES, help="Frames that the VLM reads per clip.")
    ] = DEFAULT_FRAME_COUNT,
    seed: options.Seed = 0,
    width: options.Side = 0,
    height: options.Side = 0,
    length: options.Length = 0,
    future_frame: options.FutureFrame = True,
    edit_attempts: options.Attempts = options.DEFAULT_SETTINGS.edit_attempts,
    render_attempts: options.Attempts = options.DEFAULT_SETTINGS.render_attempts,
    on_failure: options.Failure = "keep",
    models: options.FilmOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Continue a video so that what is hidden stays true."""
    with command(as_json) as terminal, ExitStack() as held:
        if not videos and state is None:
            raise InputError("There is nothing to continue. Give a video, or an earlier state with --state.")
        if history and not videos:
            raise InputError("--history describes a video, and none is given.")
        action = check_action(prompt)
        choice = models.choice()
        if future_frame:
            check_future_frame(choice.source("editor")[0], choice.source("renderer")[0], "add --no-future-frame")
        store = options.open_cache(cache)
        clips = [sample_moments(video, frames) for video in videos or ()]
        history_prompts = [check_prompt(text) for text in history or ()]
        shots = match_prompts(clips, history_prompts)

        input_files = list(videos or ())
        earlier = None
        if state:
            earlier = State.load(state, store)
            input_files.append(state)
        check_inputs_survive(input_files, out)
        held.enter_context(options.hold_output_folder(out, store, "shot"))

        backends = choice.open(store, terminal, edit=future_frame)
        before = parse(backends.reader, store, shots, earlier, trust_history, terminal.monitor, backends.reasoner)
        if videos:
            before = with_ending_of(before, store, videos[-1])
        before = correct(before, "\n".join(corrections or ()), "--correct")
        settings = Settings(
            seed=seed,
            width=width,
            height=height,
            length=length,
            future_frame=future_frame,
            edit_attempts=edit_attempts,
            render_attempts=render_attempts,
            on_failure=on_failure,
            judge_frames=frames,
        )
        transition = update(backends.reader, store, before, action, terminal.monitor, backends.reasoner)
        with keeping_earlier(irreplaceable_files(out), terminal.say):
            record = run_shot(Record(transition=transition, settings=settings), backends, out, terminal.monitor)
        terminal.result(*summarise_shot(record, out))


def summarise_shot(record: Record, out: Path) -> tuple[dict[str, Any], str]:
    """Returns what a command prints about a finished shot: a JSON document, and a text."""
    final_state = record.state or record.transition.after
    document = {
        "files": {name: str(out / file) for name, file in FILES.items()},
        "draft": record.draft,
        "status": record.verdict.status if record.verdict else "unscored",
        "flags": record.flags,
        "attempts": {"edit": len(record.stills), "render": len(record.takes)},
        **record.prompts,
        "notes": final_state.notes,
    }
    film_label = "Draft film" if record.draft else "Film"
    sections = [
        describe_state(record.transition.before),
        record.transition.describe(),
        describe_state(final_state),
        record.describe(),
        f"{film_label}: {out / FILES['video']}\nReport: {out / FILES['report']}",
    ]
    return document, "\n\n".join(sections)
