"""The ComfyUI nodes and native back ends. The only code that imports ComfyUI."""

from comfy_api.latest import ComfyExtension, io

from . import exchange, models, setup, stages, states

NODES: list[type[io.ComfyNode]] = [
    stages.Parse,
    stages.Update,
    stages.Edit,
    stages.Render,
    stages.Judge,
    stages.Admit,
    stages.Continue,
    models.LoadVLM,
    models.DraftModels,
    models.QwenEditor,
    models.KleinEditor,
    models.WanRenderer,
    models.VaceRenderer,
    states.SaveState,
    states.LoadState,
    states.ViewState,
    states.CorrectState,
    exchange.Unpack,
    exchange.Repack,
    exchange.SampleClip,
    setup.Doctor,
    setup.DownloadModels,
]


class WorldStateExtension(ComfyExtension):
    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return NODES
