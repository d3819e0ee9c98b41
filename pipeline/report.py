"""The report: one static page beside the frames and clips that it shows."""

from collections.abc import Sequence
from pathlib import Path

from ..harness.game import Play
from ..harness.variables import spell
from ..media.files import write_text
from ..state.words import looks, whereabouts
from .record import Record


def write_report(path: Path, records: Sequence[Record], play: Play | None = None) -> None:
    """With `play`, the page opens on that episode's film and log."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("report.html").render(
        records=records, play=play, spell=spell, looks=looks, whereabouts=whereabouts
    )
    write_text(path, page)
