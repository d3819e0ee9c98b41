"""The nodes of the "state" menu, which save, load, show, correct and share a state."""

from comfy_api.latest import io

from ..state.archive import from_bundle, to_bundle
from ..state.corrections import correct
from ..state.state import State
from ..state.words import describe_state
from .shared import folders, sockets, views
from .shared.pictures import to_images

_DEFAULT_NAME = "worldstate/state"
_CORRECTION_EXAMPLES = "One to a line: 'apple.count = 3', 'apple inside box', 'add key: small, brass', 'remove key'."
_BYTES_PER_MB = 1e6


class SaveState(io.ComfyNode):
    """Writes a state to a new numbered file in the output folder."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "SaveState",
            "Save State",
            "state",
            "Writes a state as JSON in the output folder, with its pictures in a 'frames' folder beside it.",
            inputs=[
                sockets.State.Input("state", tooltip="The state to save."),
                io.String.Input("name", default=_DEFAULT_NAME, tooltip="A number is added, so nothing is overwritten."),
            ],
            outputs=[io.String.Output("name")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, state: State, name: str) -> io.NodeOutput:
        return folders.save_numbered(state, name)


class LoadState(io.ComfyNode):
    """Reads a saved state, and copies its pictures into the cache."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "LoadState",
            "Load State",
            "state",
            "Reads a state that Save State, Continue or the command line wrote.",
            inputs=[
                io.Combo.Input("folder", options=["output", "input"], tooltip="Which of ComfyUI's folders it is in."),
                io.String.Input(
                    "name", default=_DEFAULT_NAME, tooltip="A .json file; without its number, the newest is read."
                ),
            ],
            outputs=[sockets.State.Output("state")],
        )

    @classmethod
    def fingerprint_inputs(cls, folder: str | None = None, name: str | None = None) -> str | float:
        """Returns a value that changes with the file, so that ComfyUI runs the node again."""
        return folders.saved_fingerprint(folder, name)

    @classmethod
    def execute(cls, folder: str, name: str) -> io.NodeOutput:
        path = folders.newest_saved_file(folder, name)
        return io.NodeOutput(State.load(path, folders.cache()))


class ViewState(io.ComfyNode):
    """Shows a state on the node, and gives it as text and pictures."""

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
        cache = folders.cache()
        pictures = [cache.get(frame_hash) for frame_hash in _frames_to_show(state)]
        images = to_images(pictures) if pictures else None
        text = describe_state(state)
        return io.NodeOutput(text, images, ui=views.node_ui(text, views.state_view(state)))


def _frames_to_show(state: State) -> list[str]:
    """Returns the hashes of the last frame and of each entity's first reference, without repeats."""
    frame_hashes = [state.last_frame] if state.last_frame else []
    for entity in state.entities:
        if entity.references:
            frame_hashes.append(entity.references[0].frame)
    return list(dict.fromkeys(frame_hashes))


class CorrectState(io.ComfyNode):
    """Applies the user's typed corrections to a state, and shows what they changed."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "CorrectState",
            "Correct State",
            "state",
            "Applies your corrections. They are part of the workflow, and marked in the state as yours.",
            inputs=[
                sockets.State.Input("state", tooltip="The state to correct."),
                io.String.Input("corrections", multiline=True, default="", tooltip=_CORRECTION_EXAMPLES),
            ],
            outputs=[sockets.State.Output("state")],
            has_intermediate_output=True,
        )

    @classmethod
    def execute(cls, state: State, corrections: str) -> io.NodeOutput:
        corrected = correct(state, corrections)
        view = views.state_view(corrected, compared_with=state)
        return io.NodeOutput(corrected, ui=views.node_ui(describe_state(corrected), view))


class ExportState(io.ComfyNode):
    """Packs a state and its pictures into one string, which Embedded State can hold."""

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
        picture_count = len(set(state.held_frames()))
        text = f"{picture_count} pictures, {len(bundle) / _BYTES_PER_MB:.1f} MB"
        return io.NodeOutput(bundle, ui=views.node_ui(text, views.bundle_view(bundle)))


class EmbeddedState(io.ComfyNode):
    """Unpacks a state from a string that is saved in the workflow itself."""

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
        return io.NodeOutput(state, ui=views.node_ui(describe_state(state), views.state_view(state)))
