"""Lists the pack's nodes for ComfyUI. This package is the only code that imports ComfyUI."""

from comfy_api.latest import ComfyExtension, io

from . import (
    bench,
    delivery,
    exchange,
    games,
    joining,
    models,
    scoring,
    selftest,
    setup,
    stages,
    states,
    stories,
    story_cast,
    story_renderers,
    turns,
    worlds,
)
from .recipes.registry import RECIPE_NODES
from .routes import register_routes

NODES: list[type[io.ComfyNode]] = [
    stages.Parse,
    stages.Update,
    stages.Edit,
    stages.Render,
    stages.Judge,
    stages.Admit,
    stages.Continue,
    joining.Join,
    stories.MakeStory,
    story_cast.StoryReference,
    story_cast.StoryVoice,
    story_renderers.StoryRenderer,
    delivery.StoryShots,
    delivery.ExportFilm,
    worlds.LoadWorld,
    worlds.TypeWorld,
    worlds.EditScene,
    worlds.RenderScene,
    worlds.CheckWorld,
    worlds.FindTwins,
    games.LoadGame,
    turns.RuleExecute,
    turns.RecordTurn,
    games.SaveGame,
    games.ReplayFilm,
    games.PlayEpisode,
    models.LoadVLM,
    models.LoadReasoner,
    models.ProfileVLM,
    models.ProfileEditor,
    models.ProfileRenderer,
    models.EncoderVLM,
    models.DraftModels,
    *RECIPE_NODES.values(),
    states.SaveState,
    states.LoadState,
    states.ViewState,
    states.CorrectState,
    states.ExportState,
    states.EmbeddedState,
    exchange.Unpack,
    exchange.Repack,
    exchange.SampleClip,
    scoring.MemoryScore,
    bench.CaseInput,
    bench.CaseResult,
    bench.BenchStage,
    setup.Doctor,
    setup.DownloadModels,
    selftest.SelfTest,
]


class WorldStateExtension(ComfyExtension):
    """The object through which ComfyUI loads the pack."""

    async def on_load(self) -> None:
        """Adds the routes that the editor's panels call."""
        register_routes()

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        """Returns every node of the pack."""
        return NODES
