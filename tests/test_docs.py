"""Runs the manual's examples as a reader would, and checks its commands, options and links.

Each page runs from top to bottom in a scratch folder that has `worlds/` and the demo's output. A code block is saved as
a file if the text before it ends with "as `NAME`:". Scripted models stand in for the VLM and the reasoner.
"""

import json
import re
import shlex
import shutil
import socket
from dataclasses import dataclass
from pathlib import Path
from string import Template
from textwrap import dedent

import pytest
from typer.main import get_command

from support.latex import compile_latex
from support.reasoner import BOX_OPENS, names
from support.saved_runs import save_run, twin_rows
from support.scripted import ScriptedVLM
from worldstate.backends.local import LocalModels
from worldstate.cli import app

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "CONTRIBUTING.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]

PAPER = "docs/paper.md"
TABLES = "docs/tables.md"

PAGES_NOT_RUN = {"docs/figures.md", "docs/recipes.md"}
"""Their examples are measurements with real models, and pieces of source files."""

NEEDS_MORE = (
    r"^(models|bench) download",
    r"^(?!doctor).*--preset (light|standard)",
    r"--(vlm|reasoner) ",
    r"datasets/|paper/(\d|study)",
    r"^memory (?!.*--only rendering_lighting)",
)
"""Commands that need a download, a large model or a server. They are parsed, and not run."""

CODE_BLOCK = re.compile(r"^```(?P<language>\w*)\n(?P<code>.*?)^```$", re.MULTILINE | re.DOTALL)
LOOP = re.compile(r"^for (?P<name>\w+) in (?P<values>[^;]+); do\n(?P<body>.*?)^done$", re.MULTILINE | re.DOTALL)
SAVE_AS = re.compile(r"\sas\s+`(?P<name>[\w.]+)`:\s*\Z")

# The entities have the names that the real draft models give them, since the examples correct them by name.
BOX = {"entity": "cardboard_box", "name": "cardboard box", "type": "container", "appearance": ""}
BALL = {"entity": "red_ball", "name": "red ball", "type": "object", "appearance": ""}
DEMO_CLIP_CHANGES = (
    {"op": "add", **BOX},
    {"op": "add", **BALL},
    {"op": "move", "entity": "red_ball", "relation": "inside", "host": "cardboard_box", "visible": False},
)
DEMO_CLIP_READING = {
    "events": [{"frame": 1, "seen": True, "change": change} for change in DEMO_CLIP_CHANGES],
    "sightings": [],
}
REASONER_SCRIPT = {
    "Shot: Mara stands": names("Mara", "desk, brass key"),
    "Shot: She hides": names(things="drawer"),
    **BOX_OPENS,
}


@dataclass(frozen=True)
class Block:
    """One fenced code block of a page."""

    language: str
    code: str
    file_name: str | None


class DemoVLM(ScriptedVLM):
    """Sees a ball shut in a box in every clip, and takes the first option of every question."""

    def __init__(self):
        super().__init__(belief=lambda pictures, question: 0.9, script=REASONER_SCRIPT)

    def view(self, context, monitor):
        self.replies[:] = [DEMO_CLIP_READING]
        return super().view(context, monitor)


def read_page(page):
    return (ROOT / page).read_text("utf-8")


def prose_of(page):
    return CODE_BLOCK.sub("", read_page(page))


def blocks_of(page):
    text = read_page(page)
    for match in CODE_BLOCK.finditer(text):
        save_as = SAVE_AS.search(text[: match.start()])
        yield Block(match["language"], match["code"], save_as["name"] if save_as else None)


def calls_in(block, program):
    """Yields the arguments of each line of a shell block that calls the program."""
    if block.language != "sh":
        return
    for line in LOOP.sub(unrolled, block.code).replace("\\\n", " ").splitlines():
        if line.startswith(f"{program} "):
            yield shlex.split(line, comments=True)[1:]


def unrolled(loop):
    """Returns the commands that a shell's `for` loop runs."""
    body = Template(dedent(loop["body"]))
    return "".join(body.safe_substitute({loop["name"]: value}) for value in loop["values"].split())


def needs_more(arguments):
    return any(re.search(pattern, " ".join(arguments)) for pattern in NEEDS_MORE)


def parse_command(arguments):
    """Raises the real parser's error for an unknown command or option, a bad value or a missing argument."""
    command = get_command(app)
    remaining = list(arguments)
    while hasattr(command, "commands"):
        command = command.commands[remaining.pop(0)]
    command.make_context(command.name, remaining)


def options_of(command):
    """Returns the options of a command and of all its subcommands."""
    options = {"--help"}
    for parameter in command.params:
        options.update(parameter.opts, parameter.secondary_opts)
    for subcommand in getattr(command, "commands", {}).values():
        options.update(options_of(subcommand))
    return options


def anchors_of(path):
    """Returns the anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def has_examples(page):
    return any(block.language == "python" or any(calls_in(block, "worldstate")) for block in blocks_of(page))


@pytest.fixture
def stand_ins(monkeypatch, scripted_reasoner):
    """Replaces the VLM and the reasoner, shrinks the draft renderer's clips, and keeps the examples offline."""
    open_renderer = LocalModels.renderer

    def small_renderer(*arguments, **options):
        renderer = open_renderer(*arguments, **options)
        renderer.canvas = renderer.canvas.but(width=112, height=64, length=5)
        return renderer

    def refuse_connection(*_):
        pytest.fail("An example tried to use the network. Add it to NEEDS_MORE.")

    scripted_reasoner.script = REASONER_SCRIPT
    monkeypatch.setattr(LocalModels, "vlm", lambda *_, **__: DemoVLM())
    monkeypatch.setattr(LocalModels, "renderer", small_renderer)
    monkeypatch.setattr("worldstate.cli.shared.options.ModelChoice.fetch", lambda *_: None)
    monkeypatch.setattr(socket.socket, "connect", refuse_connection)


@pytest.fixture(scope="module")
def demo_output(tmp_path_factory):
    """The folder in which the first test that needs the demo's output leaves it for the others."""
    return tmp_path_factory.mktemp("manual") / "demo"


@pytest.fixture
def run_page(cli, stand_ins, demo_output, tmp_path, monkeypatch):
    """Runs a page's examples from top to bottom, in a scratch folder that becomes the working one."""

    def run(arguments):
        result = cli(*arguments, input="")
        assert result.exit_code == 0, f"worldstate {shlex.join(arguments)}\n{result.output}"

    def run_examples(page):
        if "out/demo" in read_page(page):
            if not demo_output.exists():
                run(["demo"])
                shutil.copytree("out/demo", demo_output)
            shutil.copytree(demo_output, "out/demo", dirs_exist_ok=True)

        for block in blocks_of(page):
            if block.file_name:
                Path(block.file_name).write_text(block.code, "utf-8")
            elif block.language == "python":
                exec(compile(block.code, page, "exec"), {"__name__": "__main__"})  # noqa: S102
            for arguments in calls_in(block, "worldstate"):
                if arguments != ["demo"] and not needs_more(arguments):
                    run(arguments)

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # Loading a function's file adds to sys.path, and this restores it.
    shutil.copytree(ROOT / "worlds", "worlds")
    return run_examples


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in PAGES_NOT_RUN | {PAPER, TABLES} and has_examples(page)]
)
def test_the_examples_run(page, run_page):
    run_page(page)


def test_a_function_becomes_a_latex_table_of_two_methods_and_three_seeds(run_page, tmp_path):
    run_page(PAPER)

    runs = {path.parent.name: json.loads(path.read_text("utf-8")) for path in Path("runs").glob("*/results.json")}
    assert sorted(runs) == [f"{method}-{seed}" for method in ("agent", "base") for seed in (0, 100, 200)]
    for name, run in runs.items():
        assert run["models"]["renderer"] == "mine.py:render"
        assert run["models"].get("editor") == ("mine.py:edit" if name.startswith("agent") else None)
        assert name.endswith(f"-{run['setup']['generation']['settings']['seed']}")
        assert [row["status"] for row in run["rows"]] == ["scored"] * 3

    table = Path("table.tex").read_text("utf-8")
    for name in ("My model", "My model + StateAgent"):
        assert re.search(rf"^\W*{re.escape(name)}\W* & 3 &.*\\pm", table, re.MULTILINE), table
    assert compile_latex(table, tmp_path / "compiled").is_file()


def test_the_table_examples_run_on_saved_seeds(run_page):
    for method, passed_pairs in {"base": (1, 2), "ours": (3, 4)}.items():
        for seed, count in zip((0, 100), passed_pairs, strict=True):
            rows = twin_rows([(pair < count, 1) for pair in range(5)])
            save_run(Path("paper", f"{method}-{seed}"), rows, "worldstate-bench", method=method, seed=seed)
    run_page(TABLES)
    assert r"Ours & 2 & \textbf{85.0}" in Path("table.tex").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_exist(page):
    make_targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
    for block in blocks_of(page):
        for arguments in calls_in(block, "worldstate"):
            parse_command(arguments)
        for arguments in calls_in(block, "make"):
            assert arguments[0] in make_targets


def test_a_wrong_option_would_be_noticed():
    with pytest.raises(Exception, match="No such option"):
        parse_command(["bench", "list", "probes", "--colour"])


def test_the_options_named_in_the_text_exist():
    options = options_of(get_command(app))
    for page in set(PAGES) - PAGES_NOT_RUN:
        named = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", prose_of(page)))
        assert named <= options, page


@pytest.mark.parametrize("page", PAGES)
def test_the_links_resolve(page):
    source = ROOT / page
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
        file_name, _, anchor = link.partition("#")
        target = source.parent / file_name if file_name else source
        assert target.exists(), link
        if anchor:
            assert anchor in anchors_of(target), link


def test_the_readme_links_to_every_page():
    readme = read_page("README.md")
    assert [page for page in PAGES if f"]({page})" not in readme] == ["README.md"]


def test_the_recipe_examples_import_only_what_exists():
    """The ComfyUI recipes cannot be imported without ComfyUI, so the files that they import from are only read."""
    page = (ROOT / "docs" / "recipes.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    checked = 0
    for block in blocks:
        folder = ROOT / ("backends/diffusers" if "Diffusers" in block else "nodes/recipes")
        for dots, module, name in re.findall(r"^from (\.+)([\w.]+) import (\w+)$", block, re.MULTILINE):
            source = folder.joinpath(*[".."] * (len(dots) - 1), *module.split(".")).with_suffix(".py")
            assert re.search(rf"^(def|class) {name}\b", source.read_text("utf-8"), re.MULTILINE), f"{module}.{name}"
            checked += 1
    assert checked >= 5
