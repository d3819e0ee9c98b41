"""The `worldstate` command. Each subcommand has a module named after it, and this file lists them."""

import typer

from . import bench, demo, doctor, hosted, models, prune, selftest, state
from .calibrate import calibrate_vlm
from .check import check_world
from .continue_ import continue_video
from .export import export_story_film
from .judge import judge_video
from .memory import score_memory
from .play import play_world
from .shared.console import CommandGroup
from .story import make_story_film
from .twins import write_world_twins

app = typer.Typer(
    cls=CommandGroup,
    help="Long AI videos whose world stays true.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

# The help lists the commands in this order.
app.command("demo")(demo.demo)
app.command("continue")(continue_video)
app.command("story")(make_story_film)
app.command("export")(export_story_film)
app.command("judge")(judge_video)
app.command("play")(play_world)
app.command("check")(check_world)
app.command("twins")(write_world_twins)
app.command("calibrate")(calibrate_vlm)
app.command("memory")(score_memory)
app.command("doctor")(doctor.doctor)
app.command("selftest")(selftest.selftest)
app.command("hosted")(hosted.hosted)
app.command("prune")(prune.prune)

app.add_typer(bench.app, name="bench")
app.add_typer(models.app, name="models")
app.add_typer(state.app, name="state")


def main() -> None:
    """Runs the command that is given on the command line."""
    app(prog_name="worldstate")
