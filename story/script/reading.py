"""Reads a story's script. It tells the format from the text, and from a file's extension where there is one."""

import re
from pathlib import Path

from ftfy.fixes import remove_terminal_escapes
from pydantic import ValidationError

from ...agent.parse import MAX_PROMPT_LENGTH
from ...media.files import parse_json, read_text
from ...state.values import explain_validation_error
from .assembly import assemble
from .formats.columns import looks_like_columns, read_columns
from .formats.exact import is_exact, read_exact
from .formats.fountain import looks_like_fountain, read_fountain
from .formats.json_lists import looks_like_json, read_json_list
from .formats.markdown import looks_like_markdown, read_markdown
from .formats.plain import read_plain
from .formats.speeches import with_speeches
from .formats.st_bench import is_st_bench, read_st_bench
from .formats.tables import find_delimiter, looks_like_rows, read_delimited
from .parts import MAX_PART_LENGTH, Part, Remarks, ShotLines
from .shots import Script

MAX_SCRIPT_BYTES = 1 << 20
MAX_SHOTS = 500
MAX_LINES = 10_000
LINE_BREAK = re.compile("\r\n?|[\n\u2028\u2029\x0b\x0c]")

EXAMPLE = Path(__file__).parents[2] / "worlds" / "the_key.txt"

_FORMAT_BY_SUFFIX = {
    ".json": "json",
    ".csv": "table",
    ".tsv": "table",
    ".fountain": "fountain",
    ".spmd": "fountain",
    ".md": "markdown",
    ".markdown": "markdown",
}
_OTHER_FORMAT = re.compile(r"\s*(?:\{\\rtf|<\?xml|<FinalDraft|<!DOCTYPE html|<html|%PDF)", re.IGNORECASE)
_REASONING = re.compile(r"\s*<(think|thinking)>.*?</\1>", re.DOTALL)


def load_script(path: Path) -> Script:
    """Returns the script in a file."""
    text = read_text(path, "script", MAX_SCRIPT_BYTES)
    return _read(text, Remarks(str(path)), _FORMAT_BY_SUFFIX.get(path.suffix.lower(), ""))


def read_script(text: str, origin: str = "The script", is_json: bool = False) -> Script:
    """Returns the script in a text of any format. `origin` names it in error messages."""
    return _read(text, Remarks(origin), "json" if is_json else "")


def read_script_with_lines(text: str) -> tuple[Script, list[ShotLines]]:
    """Returns the script in a text, and where each shot is. The list is empty for ST-Bench's JSON and exact JSON."""
    remarks = Remarks("The script")
    return _read(text, remarks, ""), remarks.shot_lines


def _read(text: str, remarks: Remarks, named_format: str) -> Script:
    if len(text) > MAX_SCRIPT_BYTES:
        raise remarks.error(None, f"the limit is {MAX_SCRIPT_BYTES:,} characters.")
    if "\0" in text or _OTHER_FORMAT.match(text):
        raise remarks.error(None, "this is not plain text. Save it as UTF-8 text, Fountain, Markdown or CSV.")
    text = remove_terminal_escapes(text)
    text = LINE_BREAK.sub("\n", text.lstrip("\ufeff"))
    text = _without_reasoning(text, remarks)
    if text.lstrip().startswith("```"):
        named_format = "markdown"
    try:
        if named_format == "json" or looks_like_json(text):
            script = _read_json(text, remarks)
        else:
            _check_lines(text, remarks)
            script = assemble(_split(text, remarks, named_format or _format_of(text)), text, remarks)
    except ValidationError as error:
        raise remarks.error(None, explain_validation_error(error)) from error
    if not 0 < len(script.shots) <= MAX_SHOTS:
        raise remarks.error(None, f"there are {len(script.shots)} shots. Write 1 to {MAX_SHOTS}, one to a line.")
    return script


def _without_reasoning(text: str, remarks: Remarks) -> str:
    """Blanks the lines of the `<think>` block that some chatbots put before their answer."""
    reasoning = _REASONING.match(text)
    if reasoning is None:
        return text
    remarks.leave_out(1, reasoning[0].strip(), "a chatbot's reasoning")
    return "\n" * reasoning[0].count("\n") + text[reasoning.end() :]


def _read_json(text: str, remarks: Remarks) -> Script:
    data = parse_json(text, remarks.origin, "script")
    if is_exact(data):
        return read_exact(data)
    if is_st_bench(data):
        return read_st_bench(data, remarks.origin)
    return assemble(read_json_list(data, remarks), text, remarks)


def _check_lines(text: str, remarks: Remarks) -> None:
    lines = text.split("\n")
    if len(lines) > MAX_LINES:
        raise remarks.error(None, f"there are {len(lines):,} lines, and the limit is {MAX_LINES:,}. Split the script.")
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_PART_LENGTH:
            raise remarks.error(number, f"a shot may have {MAX_PROMPT_LENGTH:,} characters. Shorten it.")


def _format_of(text: str) -> str:
    if looks_like_columns(text):
        return "columns"
    if "```" not in text and looks_like_fountain(text):
        return "fountain"
    if looks_like_markdown(text):
        return "markdown"
    if find_delimiter(text) or looks_like_rows(text):
        return "table"
    return "plain"


def _split(text: str, remarks: Remarks, script_format: str, first_line: int = 1) -> list[Part]:
    def read_code(code: str, line: int) -> list[Part]:
        if looks_like_json(code):
            return read_json_list(parse_json(code, remarks.origin, "script"), remarks)
        inner_format = _format_of(code)
        if inner_format == "markdown" and first_line > 1:
            inner_format = "plain"
        return _split(code, remarks, inner_format, line)

    if script_format == "fountain":
        return read_fountain(text, remarks, first_line)
    if script_format == "table":
        return read_delimited(text, remarks, first_line)
    if script_format == "columns":
        return read_columns(text, remarks, first_line)
    if script_format == "markdown":
        return with_speeches(read_markdown("\n" * (first_line - 1) + text, remarks, read_code), text)
    return with_speeches(read_plain(text, remarks, first_line), text)
