"""The report: one static page beside the frames and clips that it shows."""

from collections.abc import Sequence
from pathlib import Path

from ...harness.game import Play
from ...harness.schema.variables import spell
from ...media.files import replacing
from ...state.words import looks, whereabouts
from ..record import Record

_HERE = Path(__file__).parent


def write_report(path: Path, records: Sequence[Record], play: Play | None = None) -> None:
    """With `play`, the page opens on that episode's film and log."""
    write_page(path, _HERE / "report.html", records=records, play=play)


def write_page(path: Path, template: Path, media: str = "", **context: object) -> None:
    """`template` fills in `page.html` with `parts.html`. `media` is the way from the page to its frames and clips."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader([template.parent, _HERE])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    helpers = {"spell": spell, "looks": looks, "whereabouts": whereabouts}
    with replacing(path) as scratch:
        templates.get_template(template.name).stream(media=media, **helpers, **context).dump(str(scratch), "utf-8")
