"""Splits Markdown into lines and table rows, with markdown-it."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from ....state.typed_text import single_spaced
from ..notation.words import any_of
from ..parts import Line, Part, Remarks
from .plain import indent_of, split_marker
from .tables import read_table

MAX_NESTING = 20

_TABLE_RULE = r"^[ |:]*-+[ :]*\|[-| :]*$"
_SIGNS = re.compile(
    rf"^ ?#{{2,6}} \S|^# {any_of('scene')} \d|^ *```|\*\*[^*\n]+\*\*|{_TABLE_RULE}|^[ *-]*\*\w[^*\n]*:\*",
    re.MULTILINE,
)
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_UNPAIRED_BOLD = "**"
"""CommonMark leaves these in the text when a colon inside them has no space after it, as is usual in Chinese."""

CodeReader = Callable[[str, int], list[Part]]
"""Reads the text of a code block, which starts on the given line."""


def looks_like_markdown(text: str) -> bool:
    """Returns whether a text has bold type, a subheading, a table or a code block. A lone `#` is only a comment."""
    return _SIGNS.search(text) is not None


def read_markdown(text: str, remarks: Remarks, read_code: CodeReader) -> list[Part]:
    """Returns the parts of a Markdown text."""

    def take_comment(comment: re.Match[str]) -> str:
        remarks.leave_out(text.count("\n", 0, comment.start()) + 1, single_spaced(comment[0]), "a comment")
        return "\n" * comment[0].count("\n")

    source = _HTML_COMMENT.sub(take_comment, text)
    # A line of dashes is a cut and does not underline a heading, and an indented line is not code.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 2 * MAX_NESTING + 2})
    parser.enable(["table", "strikethrough"]).disable(["lheading", "code", "reference"])
    tokens = parser.parse(source)
    if any(token.level > 2 * MAX_NESTING for token in tokens):
        raise remarks.error(None, f"its lists are nested more than {MAX_NESTING} deep. Flatten them.")
    reader = _Reader(source.split("\n"), remarks, read_code)
    reader.read(SyntaxTreeNode(tokens))
    return reader.parts


class _Reader:
    def __init__(self, source: list[str], remarks: Remarks, read_code: CodeReader) -> None:
        self.source = source
        self.remarks = remarks
        self.read_code = read_code
        self.parts: list[Part] = []
        self.marker = ""

    def read(self, parent: SyntaxTreeNode) -> None:
        for node in parent.children:
            assert node.map is not None
            number = node.map[0] + 1
            if node.type in ("paragraph", "heading"):
                self._add_lines(node, number)
            elif node.type == "hr":
                self.parts.append(Line(number, "---"))
            elif node.type == "table":
                self._add_table(node)
            elif node.type == "fence":
                self.parts += self.read_code(node.content, number + 1)
            elif node.type == "list_item":
                self.marker = node.info or "-"
                self.read(node)
                self.marker = ""
            else:
                self.read(node)

    def _add_lines(self, block: SyntaxTreeNode, first_line: int) -> None:
        level = int(block.tag[1]) if block.type == "heading" else 0
        lines = _LINE_BREAK.sub(" ", self._text(block, first_line)).split("\n")
        bold_starts = self._bold_starts(block.children[0])
        for offset, text in enumerate(lines):
            number = min(first_line + offset, len(self.source))
            if offset and "|" in lines[offset - 1] and re.match(_TABLE_RULE, text):
                message = "this row of dashes does not match the header above it. Give both the same number of cells."
                raise self.remarks.error(number, message)
            marker, words = split_marker(text)
            bold = ""
            for start in bold_starts:
                _, unnumbered = split_marker(start)
                if unnumbered and words.startswith(unnumbered):
                    bold = unnumbered
            after_gap = number > 1 and not self.source[number - 2].strip(" >")
            indent = indent_of(self.source[number - 1])
            if words or marker:
                self.parts.append(Line(number, words, marker or self.marker, indent, level, bold, after_gap))
            self.marker = ""

    def _bold_starts(self, inline: SyntaxTreeNode) -> list[str]:
        strong = [node for node in inline.children if node.type == "strong"]
        return ["".join(leaf.content for leaf in node.walk() if leaf.type == "text") for node in strong]

    def _add_table(self, table: SyntaxTreeNode) -> None:
        rows = []
        for section in table.children:
            for row in section.children:
                assert row.map is not None
                number = row.map[0] + 1
                cells = [_LINE_BREAK.sub("\n", self._text(cell, number)) for cell in row.children]
                # The parser drops the cells that a row has beyond its header's.
                source = self.source[number - 1].strip(" >\t").removeprefix("|").removesuffix("|")
                written = re.split(r"(?<!\\)\|", source)
                rows.append((number, cells + written[len(cells) :]))
        self.parts += read_table(rows, self.remarks, is_whole_script=False)

    def _text(self, node: SyntaxTreeNode, line: int) -> str:
        if node.type in ("softbreak", "hardbreak"):
            return "\n"
        if node.type in ("text", "code_inline"):
            return node.content.replace(_UNPAIRED_BOLD, "")
        text = "".join(self._text(child, line) for child in node.children)
        if node.type in ("s", "image"):
            self.remarks.leave_out(line, text, "struck out" if node.type == "s" else "a picture")
            return "\n" * text.count("\n")
        return text
