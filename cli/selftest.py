"""`worldstate selftest`: runs each stage of a preset once, and writes a report to attach to a bug."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import WorldStateError
from ..media.files import make_folder
from ..pipeline.cache import Cache
from ..pipeline.earlier_results import keeping_earlier
from ..pipeline.model_loader import ModelLoader
from ..pipeline.model_selection import FILM_ROLES
from ..pipeline.record import Settings
from ..pipeline.result_folder import hold_folder
from ..pipeline.selftest.case import DEFAULT_LENGTH
from ..pipeline.selftest.paid_calls import hosted_cache
from .shared import options
from .shared.console import EXIT_FAILURE, Terminal, command
from .shared.option_groups import with_option_groups

# The self-test imports torch, so it is imported only where it is used, and the other commands start quickly.
if TYPE_CHECKING:
    from ..pipeline.selftest.run import Subject


@with_option_groups
def selftest(
    *,
    out: Annotated[Path | None, typer.Option(help="The folder for the report; out/selftest_PRESET by default.")] = None,
    width: options.Side = 0,
    height: options.Side = 0,
    length: options.Length = DEFAULT_LENGTH,
    models: options.FilmOptions,
    as_json: options.Json = False,
) -> None:
    """Run each stage of a preset once, and report its time and memory, with no paths or keys."""
    with command(as_json) as terminal:
        from ..pipeline.selftest.run import FILES, run_selftest

        choice = models.choice()
        settings = Settings(width=width, height=height, length=length)
        choice.downloads(FILM_ROLES)  # Raises for a preset or a model that the catalogue lacks.
        out = out or Path(f"out/selftest_{choice.preset}")
        result_files = [out / name for name in FILES.values()]
        with (
            hold_folder(make_folder(out), "selftest"),
            hosted_cache(choice, out, terminal.monitor) as paid_for,
            keeping_earlier(result_files, terminal.say),
        ):
            report = run_selftest(_subject(choice, paid_for, terminal), settings, out, terminal.monitor)

        terminal.result({**report.model_dump(mode="json"), "files": FILES}, report.describe())
        terminal.say(f"To share this, attach {FILES['report']} and {FILES['contact_sheet']} from {out}.")
        if report.status != "pass":
            raise typer.Exit(EXIT_FAILURE)


def _subject(choice: options.ModelChoice, paid_for: Cache | None, terminal: Terminal) -> "Subject":
    """Downloads the chosen models. If some cannot be had, only their stages fail, so the test goes on."""
    from ..backends.vlm.weights import best_device
    from ..pipeline.selftest.run import Subject

    notes = []
    try:
        choice.fetch(FILM_ROLES, terminal)
    except WorldStateError as error:
        terminal.say(str(error))
        notes.append(str(error))

    typed_paths = [choice.specifier(role).rpartition("=")[2] for role in FILM_ROLES]
    functions = [choice.function(role) for role in FILM_ROLES]
    typed_paths += [function.source for function in functions if function]
    return Subject(
        preset=choice.preset,
        labels={role: choice.label(role) for role in FILM_ROLES},
        make_opener=lambda cache: ModelLoader(choice, cache, terminal.monitor, paid_for).backends,
        device=best_device(),
        options={"quantize": choice.quantize, "offload": choice.offload},
        host_versions={},
        notes=notes,
        folders=typed_paths,
    )
