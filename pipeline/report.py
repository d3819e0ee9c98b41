"""The report: one static page beside the frames and clips that it shows."""

from collections.abc import Sequence
from pathlib import Path

from ..media.files import write_text
from ..state.words import looks, whereabouts
from .record import Record


def write_report(path: Path, records: Sequence[Record]) -> None:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("report.html").render(records=records, looks=looks, whereabouts=whereabouts)
    write_text(path, page)
