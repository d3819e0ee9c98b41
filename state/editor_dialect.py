"""Defines how an image editor must be spoken to. Editors differ in what they call the pictures that they are given."""

from pydantic import Field

from .values import Value

_NUMBER = "{number}"


class EditorDialect(Value):
    """What a prompt must know of the editor that will read it."""

    picture_name: str = Field(default=f"Picture {_NUMBER}", pattern=r"\{number\}")
    """What the editor calls each of its input pictures, which are counted from 1."""
    paints_from_text: bool = False
    """Whether it can make a picture with no frame to edit."""

    def picture(self, number: int) -> str:
        """Returns the editor's name for one of its input pictures, such as 'image 2'."""
        return self.picture_name.replace(_NUMBER, str(number))

    @property
    def frame(self) -> str:
        """The editor's name for the picture that it edits."""
        return self.picture(1)

    def reword(self, instruction: str) -> str:
        """Returns a transition's edit instruction with this editor's name for the frame.

        A transition is written before its editor is known, and names the frame only in its opening words, 'Edit
        Picture 1'. Everything after them may be the user's own text, and is left as it is.
        """
        opening = f"Edit {DEFAULT_DIALECT.frame} "
        if not instruction.startswith(opening):
            return instruction
        return f"Edit {self.frame} {instruction.removeprefix(opening)}"


DEFAULT_DIALECT = EditorDialect()
"""The dialect of Qwen-Image-Edit, of saved transitions, and of any editor that names none."""
