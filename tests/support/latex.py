"""Compiles the LaTeX that the commands print, as a paper that includes it would."""

import os
import shutil
import subprocess

import pytest

_FAULTS = ("Overfull", "Missing character", "Float too large")


def compile_latex(body, folder, class_options=""):
    """Compiles `body` in an article that has only the packages which the tables ask for, and returns the PDF's path.

    The test fails on an error, a character that the font lacks, or anything that is too large for the page.
    It is skipped if there is no pdflatex.
    """
    if shutil.which("pdflatex") is None:
        pytest.skip("needs pdflatex on PATH, as from texlive-latex-recommended")
    folder.mkdir(parents=True, exist_ok=True)
    lines = [
        rf"\documentclass[{class_options}]{{article}}",
        r"\usepackage{booktabs,graphicx}",
        r"\begin{document}",
        body,
        r"\end{document}",
    ]
    (folder / "paper.tex").write_text("\n".join(lines), "utf-8")
    result = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"],
        cwd=folder,
        env={**os.environ, "TEXMFVAR": str(folder / "texmf")},  # Fonts that it has to draw stay out of the user's home.
        capture_output=True,
        timeout=300,
    )
    log = (folder / "paper.log").read_text("utf-8", "replace")
    assert result.returncode == 0, log[-2000:]
    faults = [line for line in log.splitlines() if any(word in line for word in _FAULTS)]
    assert not faults, "\n".join(faults)
    return folder / "paper.pdf"
