"""A table in Markdown, LaTeX and CSV. Whatever its text is, it stays text."""

import csv
import html
import io

import pytest
from markdown_it import MarkdownIt

from support.latex import compile_latex
from worldstate.batch.reports.tables import Heading, Label, Mark, Number, Table, format_tables, latex_warnings
from worldstate.batch.reports.tables.latex_text import escape_latex, unprintable_characters

AWKWARD_NAMES = [
    r"my_model & 50% #1 ~^\ <é> 模型",
    "[x]",
    "*",
    "**a** _b_ ~~c~~ `d` $e$ &amp; [f](g)",
    r"\input{missing} }{",
    '=1+1 | "a" -- b',
    "# 1",
    "1. first",
    "- item",
]
LEAK = Mark("†", "The prompt states the ending.")
SCORES = Table(
    "Made-up scores",
    ["Method", Heading("SES", "Easy", "higher"), Heading("HR", "Easy", "lower"), "Cases"],
    [
        [Label("Ours", [LEAK], ["A draft."]), Number(62.54, sd=2.5, bold=True), Number(None), 40],
        [Label("Base"), Number(-3.0, interval=(-5.0, -0.01)), Number(10.0, n=2), 40],
    ],
    notes=["One judge."],
)


def awkward_table(name):
    rows = [[Label(name, notes=["A note."]), Number(1.0)], [name, Number(2.0)]]
    return Table(name, [name, Heading(name, group=name)], rows, notes=[name])


def read_csv(tables):
    return list(csv.DictReader(io.StringIO(format_tables(tables, "csv"))))


def test_markdown_has_bold_marks_and_each_note_once():
    assert format_tables([SCORES, SCORES], "markdown").splitlines()[7:] == [
        "Made-up scores",
        "",
        "| Method | Easy SES         | Easy HR    | Cases |",
        "| ------ | ---------------- | ---------- | ----- |",
        "| Ours † | **62.5** ± 2.5   | n/a        | 40    |",
        "| Base   | -3.0 [-5.0, 0.0] | 10.0 (n=2) | 40    |",
        "",
        "† The prompt states the ending.",
        "",
        "Ours: A draft.",
        "",
        "One judge.",
    ]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_rendered_markdown_shows_the_text_as_it_was(name):
    renderer = MarkdownIt().enable(["table", "strikethrough"])
    page = renderer.render(format_tables([awkward_table(name)], "markdown"))
    text = html.escape(name)
    assert (page.count(f"<p>{text}</p>"), page.count(f"<td>{text}</td>")) == (2, 2)


def test_csv_has_each_number_unrounded_in_a_column_of_its_own():
    assert format_tables([SCORES], "csv").splitlines() == [
        "Method,Easy SES,Easy HR,Cases,Easy SES SD,Easy SES low,Easy SES high,Easy HR n,Notes",
        "Ours,62.54,,40,2.5,,,,The prompt states the ending. A draft. One judge.",
        "Base,-3.0,10.0,40,,-5.0,-0.01,2,One judge.",
    ]


def test_several_tables_are_one_csv_file():
    other = Table("Counts", ["Subset", "Cases"], [["human", 7]])
    rows = read_csv([SCORES, other])
    assert [(row["Table"], row["Method"], row["Subset"], row["Cases"]) for row in rows[1:]] == [
        ("Made-up scores", "Base", "", "40"),
        ("Counts", "", "human", "7"),
    ]


def test_csv_keeps_two_columns_of_one_name():
    assert format_tables([Table("", ["a", "a"], [[1, 2]])], "csv") == "a,a\n1,2"


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", " =1", "\t1"])
def test_no_text_in_csv_is_a_formula(name):
    header, *rows = csv.reader(io.StringIO(format_tables([awkward_table(name)], "csv")))
    assert [header[0], rows[0][0], rows[1][0], rows[1][-1]] == [f"'{name}"] * 4


def test_latex_has_grouped_headings_arrows_bold_and_notes():
    text = format_tables([SCORES], "latex")
    for line in [
        r" & \multicolumn{2}{c}{Easy} &  \\",
        r"\cmidrule(lr){2-3}",
        r"Method & SES$\uparrow$ & HR$\downarrow$ & Cases \\",
        r"Base & $-$3.0{\scriptsize\,[$-$5.0, 0.0]} & 10.0{\scriptsize\,(n=2)} & 40 \\",
        r"Ours\textsuperscript{\ensuremath{\dagger}} & "
        r"\textbf{62.5}\rlap{{\scriptsize\,$\pm$2.5}}\hphantom{{\scriptsize\,[$-$5.0, 0.0]}} & "
        r"n/a\rlap{}\hphantom{{\scriptsize\,(n=2)}} & 40 \\",
        r"\ensuremath{\dagger} The prompt states the ending.\par",
        r"Ours: A draft.\par",
    ]:
        assert line in text.splitlines()


def test_a_wide_table_is_split_between_its_groups():
    header = ["Method", *(Heading(f"m{index}", f"Group {index // 4}") for index in range(16))]
    row = ["Ours", *(Number(10.0 + index, sd=10.0) for index in range(16))]
    text = format_tables([Table("Wide", header, [row])], "latex")
    assert (text.count(r"\toprule"), text.count("Ours & "), text.count(r"\multicolumn{4}")) == (2, 2, 4)
    assert all(text.count(f"& {10.0 + index}") == 1 for index in range(16))


def test_what_latex_cannot_print_is_spelled_out_with_a_warning():
    assert escape_latex("e\u0301 模") == r"\'e {[}U+6A21{]}"
    (warning,) = latex_warnings([awkward_table("é 模型")])
    assert "cannot print 模 型" in warning
    assert latex_warnings([SCORES]) == []


def test_any_text_compiles_and_fits_the_page(tmp_path):
    tables = [SCORES, *(awkward_table(name) for name in AWKWARD_NAMES), awkward_table("/some/long_path" * 12)]
    text = format_tables(tables, "latex")
    assert text.isascii()
    printable = [chr(code) for code in range(0x2300) if not unprintable_characters(chr(code))]
    alphabet = " ".join(escape_latex(f"{character}a") for character in printable)
    compile_latex(f"{text}\n\\raggedright {alphabet}", tmp_path, "twocolumn")
