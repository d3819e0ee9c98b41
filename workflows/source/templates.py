"""Builds every workflow that ships. `gallery.py` says which of them ComfyUI offers as templates."""

from typing import NamedTuple

from ...backends.catalogue import catalogue
from ...batch.workers.api_graph import Json
from . import games, state_agent, stories, tools
from .gallery import GALLERY, Template, editor_file
from .graph import Graph
from .model_sets import ModelSet

OTHER_RENDERERS = [
    ModelSet("minimax", preset_name="light", other_renderer="minimax-h3"),
]
"""Video models that are in no preset. Each gets the workflows `story_NAME` and `harness_turn_NAME`."""


class Workflow(NamedTuple):
    """A workflow that ships."""

    name: str
    """The name of its file in the API format."""
    graph: Graph

    @property
    def template(self) -> Template | None:
        """Its entry in ComfyUI's template browser, if it has one."""
        return GALLERY.get(self.name)

    @property
    def editor_file(self) -> str:
        """The path of its file in the editor's format, from `workflows/`."""
        return editor_file(self.name)


def build(schemas: Json) -> list[Workflow]:
    """Returns every workflow. `schemas` is a server's /object_info."""
    graphs: dict[str, Graph] = {}

    def new_graph(name: str) -> Graph:
        graphs[name] = Graph(schemas)
        return graphs[name]

    presets = [ModelSet.of_preset(name) for name in catalogue().presets]
    draft = ModelSet.of_preset("draft")

    for models in presets:
        state_agent.continue_clip(new_graph(f"stateagent_{models.name}"), models)
        state_agent.shot_after_shot(new_graph(f"shots_{models.name}"), models)
    state_agent.stage_by_stage(new_graph("stateagent_stages_draft"), draft)
    for models in presets:
        games.turn(new_graph(f"harness_turn_{models.name}"), models)
        games.twins(new_graph(f"harness_twins_{models.name}"), models)
        games.episode(new_graph(f"harness_episode_{models.name}"), models)
        stories.story(new_graph(f"story_{models.name}"), models)
        stories.storyboard(new_graph(f"storyboard_{models.name}"), models)
    stories.story_export(new_graph("story_export_draft"), draft)
    for models in OTHER_RENDERERS:
        stories.story(new_graph(f"story_{models.name}"), models)
        games.turn(new_graph(f"harness_turn_{models.name}"), models)
    with_references = ModelSet("minimax_reference", preset_name="light", other_renderer="minimax-h3-reference")
    stories.story_with_cast(new_graph(f"story_{with_references.name}"), with_references)
    with_qwen_21 = ModelSet("qwen21", preset_name="light", other_editor="qwen-image-2.1")
    stories.story(new_graph(f"story_{with_qwen_21.name}"), with_qwen_21)
    tools.evaluate(new_graph("evaluate_draft"), draft)
    tools.evaluate_twins(new_graph("evaluate_twins_draft"))
    tools.memory_score(new_graph("memory_score"))
    tools.setup(new_graph("setup"))
    tools.selftest(new_graph("selftest"))
    return [Workflow(name, graph) for name, graph in graphs.items()]
