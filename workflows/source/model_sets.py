"""Adds the nodes that open a workflow: a note on the models that it needs, and the nodes that load them."""

from dataclasses import dataclass
from typing import NamedTuple

from ...backends.catalogue import Preset, catalogue
from ...backends.doctor import download_gb
from ...batch.workers.api_graph import Link, add_recipe
from .graph import Graph

SETUP_TITLE = "02 Get the models"
"""The template that the other templates' notes send a user to."""

_LINE_BREAK = "  \n"
_SHORT_NOTE_HEIGHT = 260
_LONG_NOTE_HEIGHT = 400


@dataclass(frozen=True)
class ModelSet:
    """The models that a workflow loads. They are a preset's, perhaps with another renderer or editor."""

    name: str
    """The last word of the workflow's name."""
    preset_name: str
    other_renderer: str | None = None
    """The catalogue name of a renderer to use in place of the preset's."""
    other_editor: str | None = None
    """The same, of an editor."""

    @classmethod
    def of_preset(cls, name: str) -> "ModelSet":
        """Returns the models of a preset, under the preset's name."""
        return cls(name, preset_name=name)

    @property
    def preset(self) -> Preset:
        """The preset's entry in the catalogue."""
        return catalogue().preset(self.preset_name)

    @property
    def editor(self) -> str:
        """The editor's catalogue name."""
        return self.other_editor or self.preset.editor

    @property
    def renderer(self) -> str:
        """The renderer's catalogue name."""
        return self.other_renderer or self.preset.renderer

    @property
    def label(self) -> str:
        """What a note's heading calls these models."""
        other_model = self.other_renderer or self.other_editor
        return other_model or f"{self.preset_name} preset"

    @property
    def is_draft(self) -> bool:
        """Whether the editor and the renderer are the draft ones, which have no weights to load."""
        return not catalogue().model(self.renderer).files


class ModelLinks(NamedTuple):
    """The outputs of a workflow's model nodes."""

    vlm: Link
    editor: Link
    renderer: Link
    """Empty in a workflow that renders no video."""


def add_models(graph: Graph, models: ModelSet, introduction: str, render: bool = True) -> ModelLinks:
    """Adds a note that begins with `introduction`, and the nodes for the VLM, the editor and any renderer."""
    note_height = _SHORT_NOTE_HEIGHT if models.is_draft else _LONG_NOTE_HEIGHT
    graph.note(f"{introduction}\n\n{_requirements(models, render)}", note_height)
    vlm = graph.add("WorldStateLoadVLM", model=models.preset.vlm)[0]
    if models.is_draft:
        draft = graph.add("WorldStateDraftModels")
        return ModelLinks(vlm, editor=draft[0], renderer=draft[1])
    editor = _add_model(graph, models.editor)
    renderer = _add_model(graph, models.renderer) if render else []
    return ModelLinks(vlm, editor, renderer)


def _add_model(graph: Graph, name: str) -> Link:
    """Adds an editor or a renderer with its loaders. Its title is the catalogue's name, which fits a folded node."""
    output = add_recipe(graph, name)
    graph.nodes[-1].title = name
    return output


def _requirements(models: ModelSet, render: bool) -> str:
    """Returns the note's paragraph on the hardware and the downloads that the workflow needs."""
    preset = models.preset
    names = [preset.vlm, models.editor]
    if preset.reasoner != preset.vlm:
        names.append(preset.reasoner)
    if render:
        names.append(models.renderer)
    total_gb = sum(download_gb(name, native=True) for name in names)

    if models.is_draft:
        return (
            f"It runs on a CPU, and fetches a VLM and a reasoner ({total_gb:.0f} GB) by itself. "
            "The film is a draft: an animatic, for checking the plan. No video model makes it."
        )
    other_model = models.other_renderer or models.other_editor
    to_download = f"**{models.preset_name}**"
    if other_model:
        to_download = " and ".join(f"**{name}**" for name in names)
        hardware = f"**Licence: {catalogue().model(other_model).licence}.** It needs a large card"
    else:
        hardware = f"Meant for {preset.meant_for}"
    file_links = []
    for name in names:
        file_links += [f"{file.folder}: [{file.name}]({file.url})" for file in catalogue().model(name).files]
    return (
        f"{hardware} (not measured), with about {total_gb:.0f} GB of models. "
        "A loader is red while its file is missing. "
        f"Get them, the VLM included, by choosing {to_download} in the template **{SETUP_TITLE}**, or from here:\n\n"
        + _LINE_BREAK.join(file_links)
    )
