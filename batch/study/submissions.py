"""Finds the files that raters sent back, and picks one for each rater. What becomes of every other file is noted."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...media.files import read_json
from .formats import KEY_FILE, Answer, Choice, Key, Ratings

MAX_RATINGS_BYTES = 1 << 20


@dataclass(frozen=True)
class Submission:
    """A file of ratings that belongs to the study."""

    path: Path
    ratings: Ratings

    @property
    def finished_answers(self) -> list[Answer]:
        """Returns the answers to the comparisons that have a choice on every dimension."""
        return [answer for answer in self.ratings.answers if answer.is_finished]

    @property
    def choices(self) -> dict[tuple[int, str], Choice]:
        """Returns every choice, by its comparison's number and its dimension."""
        answers = self.ratings.answers
        return {(answer.comparison, name): choice for answer in answers for name, choice in answer.choices.items()}


@dataclass(frozen=True)
class Submissions:
    """What came back from the raters."""

    by_rater: dict[str, Submission]
    unused: list[str]
    """A message about each file that is not used, which begins with its path."""


def read_submissions(key: Key, paths: Sequence[Path]) -> Submissions:
    """Reads these files, and those in these folders. A rater is known by a file's content, whatever it is called.

    Of one rater's files, the one with the most answers counts, and of those the one that was saved last.
    """
    unused = []
    candidates: dict[str, list[Submission]] = {}
    for path in _find_files(paths):
        try:
            submission = _read_submission(path, key)
        except InputError as error:
            unused.append(str(error))
        else:
            candidates.setdefault(submission.ratings.rater, []).append(submission)

    by_rater = {}
    for rater in key.raters:
        if rater in candidates:
            chosen = max(candidates[rater], key=lambda submission: (len(submission.choices), submission.ratings.saved))
            by_rater[rater] = chosen
            unused.extend(_why_replaced(other, chosen) for other in candidates[rater] if other is not chosen)
    return Submissions(by_rater, unused)


def _find_files(paths: Sequence[Path]) -> list[Path]:
    """Returns each file once, without a study's key or the hidden files that a desktop leaves in a folder."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            found = sorted(file for file in path.rglob("[!.]*") if file.is_file())
            files.extend(file for file in found if file.name != KEY_FILE)
        elif path.is_file():
            files.append(path)
        else:
            raise InputError(f"{path}: no such file or folder. Give the files that the raters saved, or their folder.")
    return list({file.resolve(): file for file in files}.values())


def _read_submission(path: Path, key: Key) -> Submission:
    if path.suffix.lower() == ".zip":
        raise InputError(f"{path}: this is an archive. Unpack it.")
    ratings = Ratings.of_json(read_json(path, "ratings", MAX_RATINGS_BYTES), path)
    if ratings.study != key.study:
        raise InputError(f"{path}: these ratings are of another study. Score them with that study's key.")
    if ratings.rater not in key.raters:
        raise InputError(f"{path}: this study has no rater '{ratings.rater}'. Ask the rater to save the file again.")
    count = len(key.raters[ratings.rater])
    if any(answer.comparison > count for answer in ratings.answers):
        raise InputError(f"{path}: {ratings.rater} has only {count} comparisons. Ask the rater to save the file again.")
    return Submission(path, ratings)


def _why_replaced(other: Submission, chosen: Submission) -> str:
    chosen_choices = chosen.choices
    other_choices = other.choices
    rater = chosen.ratings.rater
    if other_choices == chosen_choices:
        return f"{other.path}: this has the same answers as {chosen.path}."
    differing = sum(chosen_choices.get(question) != choice for question, choice in other_choices.items())
    if not differing:
        return f"{other.path}: {chosen.path} has all these answers of {rater}, and more."
    reason = "has more answers" if len(chosen_choices) > len(other_choices) else "was saved no earlier"
    return (
        f"{other.path}: {chosen.path} is also from {rater}, and {reason}. They differ in {differing} of these "
        f"{len(other_choices)} answers. To count this file, take that one away."
    )
