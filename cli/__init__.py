"""The `worldstate` command."""

import typer

from . import calibrate as calibrating
from . import check as worlds
from . import continue_ as continuing
from . import demo, models
from . import judge as judging
from . import memory as remembering
from . import play as playing
from . import state as states
from . import story as stories
from .bench import datasets, scores
from .bench import run as bench

app = typer.Typer(
    help="Long AI videos whose world stays true.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("demo")(demo.demo)
app.command("continue")(continuing.continue_video)
app.command("story")(stories.tell_story)
app.command("judge")(judging.judge_video)
app.command("play")(playing.play_world)
app.command("check")(worlds.check_world)
app.command("twins")(worlds.write_world_twins)
app.command("calibrate")(calibrating.calibrate_vlm)
app.command("memory")(remembering.score_memory)
app.command("doctor")(models.doctor)
app.command("prune")(models.prune)

evaluator = typer.Typer(help="Evaluate a method on a benchmark.", no_args_is_help=True)
evaluator.command("list")(datasets.list_cases)
evaluator.command("download")(datasets.download)
evaluator.command("export")(datasets.export)
evaluator.command("run")(bench.run)
evaluator.command("judge")(bench.judge_clips)
evaluator.command("score")(scores.score)
evaluator.command("compare")(scores.compare)
evaluator.command("table")(scores.table)

app.add_typer(evaluator, name="bench")
app.add_typer(models.app, name="models")
app.add_typer(states.app, name="state")


def main() -> None:
    app(prog_name="worldstate")
