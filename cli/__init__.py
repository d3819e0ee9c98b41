"""The `worldstate` command."""

import typer

from . import continuing, demo, judging, models, playing, states, worlds

app = typer.Typer(
    help="Long AI videos whose world stays true.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("demo")(demo.demo)
app.command("continue")(continuing.continue_video)
app.command("judge")(judging.judge_video)
app.command("play")(playing.play_world)
app.command("check")(worlds.check_world)
app.command("twins")(worlds.write_world_twins)
app.command("doctor")(models.doctor)
app.command("prune")(models.prune)
app.add_typer(models.app, name="models")
app.add_typer(states.app, name="state")


def main() -> None:
    app(prog_name="worldstate")
