"""The Self-Test node, which does what `worldstate selftest` does with ComfyUI's own models and memory manager."""

from functools import partial
from typing import Any, get_args

import comfy.memory_management
import comfy.model_management as memory
from comfy_api.latest import io, ui
from comfyui_version import __version__ as comfyui_version

from ..backends.catalogue import Preset, Quantization, catalogue
from ..backends.reasoners import own_reasoner
from ..media.images import read_image
from ..pipeline.cache import Cache, uncached
from ..pipeline.loop import Backends
from ..pipeline.model_selection import FILM_ROLES, Role
from ..pipeline.record import MAX_LENGTH, Settings
from ..pipeline.selftest.case import DEFAULT_LENGTH
from ..pipeline.selftest.paid_calls import announce_test
from ..pipeline.selftest.run import FILES, Subject, run_selftest
from .models import DraftModels, LoadReasoner, LoadVLM, reasoner_or_default
from .shared import folders, host, sockets
from .shared.loaders import load_recipe
from .shared.pictures import to_images

_FOLDER = "worldstate/selftest"
_REPLACES = "Tests this in place of the preset's."


class SelfTest(io.ComfyNode):
    """Runs each stage of a preset once. It loads the models itself, so that a failure to load one is reported too."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        """Describes the node to ComfyUI."""
        quantizations = list(get_args(Quantization))
        width, height, *_ = sockets.size_inputs()
        length_tooltip = "Frames to render. 0 is the model's usual number, which measures a shot of full length."
        return sockets.schema(
            "SelfTest",
            "WorldState Self-Test",
            "setup",
            "Runs each stage of a preset once, and reports its time and memory, with no paths or keys.",
            inputs=[
                io.Combo.Input("preset", options=list(catalogue().presets), tooltip="The preset to test."),
                io.Combo.Input("quantization", options=quantizations, tooltip="Of the VLM; needs bitsandbytes."),
                width,
                height,
                io.Int.Input("length", default=DEFAULT_LENGTH, min=0, max=MAX_LENGTH, tooltip=length_tooltip),
                sockets.VLM.Input("vlm", optional=True, tooltip=_REPLACES),
                sockets.Reasoner.Input("reasoner", optional=True, tooltip=_REPLACES),
                sockets.Editor.Input("editor", optional=True, tooltip=_REPLACES),
                sockets.Renderer.Input("renderer", optional=True, tooltip=_REPLACES),
            ],
            outputs=[io.String.Output("text"), io.Image.Output("contact_sheet")],
            hidden=[io.Hidden.dynprompt, io.Hidden.unique_id],
            is_output_node=True,
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: object) -> float:
        """Makes the node run every time, because it reports on the computer."""
        return folders.always_rerun()

    @classmethod
    def execute(
        cls, preset: str, quantization: Quantization, width: int, height: int, length: int, **connected: Any
    ) -> io.NodeOutput:
        """Outputs the report and the contact sheet, and saves both in a numbered folder."""
        models = _Models(catalogue().preset(preset), quantization, connected, cls.hidden)
        subject = Subject(
            preset=preset,
            labels={role: models.label(role) for role in FILM_ROLES},
            make_opener=lambda cache: partial(models.backends, cache),
            device=memory.get_torch_device(),
            options={
                "quantize": quantization,
                "vram_state": memory.vram_state.name,
                "dynamic_vram": "on" if comfy.memory_management.aimdo_enabled else "off",
            },
            host_versions={"comfyui": comfyui_version},
            free_memory=memory.unload_all_models,
        )
        settings = Settings(width=width, height=height, length=length)
        monitor = host.monitor()
        # A connected hosted model keeps its tasks and results in ComfyUI's cache, which outlasts the test.
        announce_test(connected.get("editor"), connected.get("renderer"), monitor, may_be_paid_for=True)
        with folders.hold_numbered_folder(_FOLDER, "selftest") as folder:
            report = run_selftest(subject, settings, folder, monitor)

        sheet = to_images([read_image(folder / FILES["contact_sheet"])])
        shown_text = f"{report.describe()}\n\nSaved in {folders.display_name(folder)}, in the output folder."
        previews = ui.PreviewImage(sheet, cls=cls).as_dict() | ui.PreviewText(shown_text).as_dict()
        return io.NodeOutput(report.describe(), sheet, ui=previews)


class _Models:
    """The models that are connected to the node, and for each other role the preset's, loaded as a workflow would."""

    def __init__(self, preset: Preset, quantization: Quantization, connected: dict[str, Any], hidden: Any) -> None:
        self._preset = preset
        self._quantization = quantization
        self._connected = {role: model for role, model in connected.items() if model is not None}
        self._hidden = hidden
        self._opened = dict(self._connected)

    def label(self, role: Role) -> str:
        """Returns what the report calls the model of a role."""
        if role in self._connected:
            return f"{self._connected[role].name} (connected)"
        if role == "reasoner" and "vlm" in self._connected:
            return str(self._model(role).name)
        return str(getattr(self._preset, role))

    def backends(self, cache: Cache, *roles: Role) -> Backends:
        """Returns the models for these roles, without the cache that their nodes put around them."""
        models = {role: uncached(self._model(role)) for role in roles}
        return Backends(cache, **models)

    def _model(self, role: Role) -> Any:
        if role not in self._opened:
            self._opened[role] = self._open(role)
        return self._opened[role]

    def _open(self, role: Role) -> Any:
        name = getattr(self._preset, role)
        if role == "vlm":
            return LoadVLM.execute(name, self._quantization).args[0]
        if role == "reasoner":
            return self._open_reasoner()
        if catalogue().model(name).files:
            return load_recipe(name, self._hidden)
        draft_editor, draft_renderer = DraftModels.execute().args
        return draft_editor if role == "editor" else draft_renderer

    def _open_reasoner(self) -> Any:
        if "vlm" in self._connected:
            return reasoner_or_default(None, self._connected["vlm"])
        if self._preset.reasoner == self._preset.vlm:
            return own_reasoner(self._model("vlm"))
        return LoadReasoner.execute(self._preset.reasoner, "none").args[0]
