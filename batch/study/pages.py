"""Writes a rater's folder: one page, and the videos and pictures that it shows, named only by their place in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from ...backends.protocols import Monitor
from ...media.files import copy_file, digest
from ...media.images import read_image, shrink, write_png
from ...pipeline.reports.pages import write_page
from .candidates import Entry
from .formats import DIMENSIONS, Choice, Ratings
from .videos import MAX_REFERENCE_SIDE, SourceClip, write_reference, write_side_by_side

PAGE_FILE = "index.html"

_MEDIA_FOLDER = "media"
_TEMPLATE = Path(__file__).parent / "page" / "rater.html"


@dataclass(frozen=True)
class Screen:
    """What a rater sees in one comparison."""

    reference: Entry
    left: SourceClip
    right: SourceClip


@dataclass(frozen=True)
class PageWriter:
    """Writes the folders of one study's raters."""

    study: str
    encoded_folder: Path
    """Where each video is kept once it is encoded, since several raters get it."""
    show_expected: bool

    def write(self, folder: Path, rater: str, screens: Sequence[Screen], monitor: Monitor) -> None:
        """Writes the media and then the page, so that a folder which has a page is whole."""
        comparisons = []
        for number, screen in enumerate(screens, start=1):
            monitor.report(f"Writing the page of {rater}", number - 1, len(screens))
            comparisons.append(self._write_media(folder, f"{_MEDIA_FOLDER}/{number:02}", screen))
        data = {
            "format": Ratings.model_fields["format"].default,
            "study": self.study,
            "rater": rater,
            "comparisons": comparisons,
        }
        context = {"dimensions": DIMENSIONS, "choices": get_args(Choice), "shows_expected": self.show_expected}
        write_page(folder / PAGE_FILE, _TEMPLATE, "", study=data, **context)

    def _write_media(self, folder: Path, stem: str, screen: Screen) -> dict[str, Any]:
        """Writes one comparison's files, and returns all that the page is told about it."""
        row = screen.reference.row
        comparison: dict[str, Any] = {"video": f"{stem}.mp4", "prompt": row.prompt, "history": [], "image": None}
        if self.show_expected:
            comparison["expected"] = row.expected
        self._copy_encoded(folder / comparison["video"], write_side_by_side, screen.left, screen.right)

        reference_paths = screen.reference.reference_paths
        for part, (earlier, path) in enumerate(zip(row.history, reference_paths, strict=False), start=1):
            name = f"{stem}-before-{part}.mp4"
            self._copy_encoded(folder / name, write_reference, SourceClip.read(path))
            comparison["history"].append({"video": name, "prompt": earlier.prompt})
        if row.image and reference_paths:
            comparison["image"] = f"{stem}-before.png"
            write_png(folder / comparison["image"], shrink(read_image(reference_paths[-1]), MAX_REFERENCE_SIDE))
        return comparison

    def _copy_encoded(self, target: Path, encode: Callable[..., None], *clips: SourceClip) -> None:
        clip_hashes = [clip.path.stem for clip in clips]
        encoded = self.encoded_folder / f"{digest(clip_hashes)}.mp4"
        if not encoded.is_file():
            encode(encoded, *clips)
        copy_file(encoded, target)
