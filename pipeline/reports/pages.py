"""Writes reports from Jinja templates. A report is one static page beside the frames and clips that it shows."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ...harness.game import Play
from ...harness.schema.variables import format_literal
from ...media.files import atomic_write
from ...state.words import describe_look, describe_place
from ..record import Record
from ..scheduling.usage import TimeUsage

if TYPE_CHECKING:
    from jinja2 import Environment

_SHARED_TEMPLATES = Path(__file__).parent


def write_report(
    path: Path, records: Sequence[Record], play: Play | None = None, usage: TimeUsage | None = None
) -> None:
    """Writes the report on some shots. With `play`, the page opens on that episode's film, log and `usage`."""
    write_page(path, _SHARED_TEMPLATES / "report.html", records=records, play=play, usage=usage)


def write_page(path: Path, template: Path, media: str = "", **context: object) -> None:
    """Fills a template with `context`, and writes the page to `path`.

    The template can extend `page.html` and use the macros in `parts.html`. `media` is the relative path from the page
    to the folder that has its frames and clips.
    """
    environment = _environment(template.parent)
    helpers = {"spell": format_literal, "looks": describe_look, "whereabouts": describe_place}
    with atomic_write(path) as scratch:
        page = environment.get_template(template.name).stream(media=media, **helpers, **context)
        page.dump(str(scratch), "utf-8")


@cache
def _environment(template_folder: Path) -> "Environment":
    """Returns the one environment for a folder of templates, so that each template is compiled once."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader([template_folder, _SHARED_TEMPLATES])
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
