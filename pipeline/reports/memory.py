"""Writes a video's memory score to a folder: as JSON, as a plot, and as a page that shows both."""

from pathlib import Path

from ...media.images import write_png
from ...media.store import Store
from ...memory.score import MemoryReport
from .pages import write_page

SCORE_FILE = "memory.json"


def write_memory_report(report: MemoryReport, video_name: str, folder: Path, store: Store) -> Path:
    """Writes memory.json, memory.png and memory.html, and returns the page's path."""
    report.score.save(folder / SCORE_FILE, store)
    write_png(folder / "memory.png", report.plot())
    page = folder / "memory.html"
    write_page(page, Path(__file__).with_name("memory.html"), video_name=video_name, report=report)
    return page
