"""Nodes that save, load, show and correct a state."""

from comfy_api.latest import io

from ..state.archive import from_bundle, to_bundle
from ..state.corrections import correct
from ..state.state import State
from ..state.words import describe
from .shared import folders, sockets, views
from .shared.pictures import to_images

_NAME = "worldstate/state"


class SaveState(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "SaveState",
            "Save State",
            "state",
            "Writes a state as JSON in the output folder, with its pictures in a 'frames' folder beside it.",
            inputs=[
                sockets.State.Input("state", tooltip="The state to save."),
                io.String.Input("name", default=_NAME, tooltip="A number is added, so nothing is overwritten."),
            ],
            outputs=[io.String.Output("name")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, state: State, name: str) -> io.NodeOutput:
        return folders.save_numbered(state, name)


class LoadState(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "LoadState",
            "Load State",
            "state",
            "Reads a state that Save State, Continue or the command line wrote.",
            inputs=[
                io.Combo.Input("folder", options=["output", "input"], tooltip="Which of ComfyUI's folders it is in."),
                io.String.Input("name", default=_NAME, tooltip="A .json file; without its number, the newest is read."),
            ],
            outputs=[sockets.State.Output("state")],
        )

    @classmethod
    def fingerprint_inputs(cls, folder: str | None = None, name: str | None = None) -> str | float:
        return folders.saved_fingerprint(folder, name)

    @classmethod
    def execute(cls, folder: str, name: str) -> io.NodeOutput:
        return io.NodeOutput(State.load(folders.newest(folder, name), folders.cache()))


class ViewState(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "ViewState",
            "View State",
            "state",
            "Shows a state in words, and gives its pictures.",
            inputs=[sockets.State.Input("state", tooltip="The state to show.")],
            outputs=[
                io.String.Output("text"),
                io.Image.Output("pictures", tooltip="The last frame, then the entities' reference frames."),
            ],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, state: State) -> io.NodeOutput:
        keys = dict.fromkeys([state.last_frame, *(r.frame for entity in state.entities for r in entity.references[:1])])
        pictures = [folders.cache().get(key) for key in keys if key]
        text = describe(state)
        return io.NodeOutput(text, to_images(pictures) if pictures else None, ui=views.shown(text, views.state(state)))


class CorrectState(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        forms = "One to a line: 'apple.count = 3', 'apple inside box', 'add key: small, brass', 'remove key'."
        return sockets.schema(
            "CorrectState",
            "Correct State",
            "state",
            "Applies your corrections. They are part of the workflow, and marked in the state as yours.",
            inputs=[
                sockets.State.Input("state", tooltip="The state to correct."),
                io.String.Input("corrections", multiline=True, default="", tooltip=forms),
            ],
            outputs=[sockets.State.Output("state")],
        )

    @classmethod
    def execute(cls, state: State, corrections: str) -> io.NodeOutput:
        corrected = correct(state, corrections)
        shown = views.shown(describe(corrected), views.state(corrected, state)) if corrections.strip() else None
        return io.NodeOutput(corrected, ui=shown)


class ExportState(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "ExportState",
            "Export State",
            "state",
            "Bundles a state with its pictures. Its button adds an Embedded State node that holds them.",
            inputs=[sockets.State.Input("state", tooltip="The state to share.")],
            outputs=[io.String.Output("bundle")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, state: State) -> io.NodeOutput:
        bundle = to_bundle(state, folders.cache())
        text = f"{len(set(state.held_frames()))} pictures, {len(bundle) / 1e6:.1f} MB"
        return io.NodeOutput(bundle, ui=views.shown(text, {"kind": "bundle", "bundle": bundle}))


class EmbeddedState(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "EmbeddedState",
            "Embedded State",
            "state",
            "A state that lives in the workflow, pictures and all, so that it opens on any ComfyUI.",
            inputs=[io.String.Input("bundle", default="", tooltip="From Export State.")],
            outputs=[sockets.State.Output("state")],
            has_intermediate_output=True,
        )

    @classmethod
    def execute(cls, bundle: str) -> io.NodeOutput:
        state = from_bundle(bundle, folders.cache())
        return io.NodeOutput(state, ui=views.shown(describe(state), views.state(state)))
