"""Fits a picture from outside, such as the user's own keyframe, to the size of a story's keyframes."""

from typing import NamedTuple

from ...media.images import Picture, Size, cover
from ...media.marks import is_storyboard
from ...media.store import Store


class ImportedFrame(NamedTuple):
    """A picture from outside, at the size of the keyframes."""

    frame: str
    is_storyboard: bool


def import_picture(store: Store, picture: Picture, size: Size) -> ImportedFrame:
    """Stores a picture of unknown origin at this size. A storyboard is stretched, so that it keeps its marks."""
    if is_storyboard(picture):
        return ImportedFrame(store.put(picture.resize(size)), is_storyboard=True)
    return ImportedFrame(store.put(cover(picture, size)), is_storyboard=False)
