"""Turns a folder of clips into a method, labelled by what the clips' names and the command line say of their making."""

from collections.abc import Collection
from pathlib import Path

from ...backends.catalogue import catalogue
from ...errors import InputError
from ..benchmarks.benchmark import Benchmark
from ..benchmarks.registry import find_benchmark
from ..cases import Dataset
from ..conditions import labelled_name, unlabelled_condition
from ..methods import Method, Submission, TwinPrompt, conditions_of
from .clips import FoundClip, match_clips
from .labels import ExportLabel, as_word


def folder_method(
    folder: Path, dataset: Dataset, twin_prompt: TwinPrompt | None = None, seed: int | None = None
) -> Method:
    """Returns the method whose clips are already in `folder`, named after it.

    `twin_prompt` and `seed` say what the clips' names do not. Raises InputError if they contradict a name, or if the
    clips were not all made in one way.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of clips.")
    folder = folder.resolve()
    benchmark = find_benchmark(dataset.benchmark)
    conditions = {condition.name: condition for condition in conditions_of(benchmark.methods)}
    if twin_prompt and twin_prompt not in conditions:
        raise InputError(f"{benchmark.name} has no {twin_prompt} prompt. Leave out --twin-prompt.")
    clips, unused = match_clips(folder, dataset)
    label = _shared_label(folder, clips.values(), benchmark, twin_prompt, seed)

    # In an official layout the folder is named after the probe, and the one above it after the model.
    model_name = folder.name
    prompt_name = label.prompt
    for method in benchmark.methods:
        if method.official_folder and method.official_folder == folder.name:
            model_name = folder.parent.name
            prompt_name = prompt_name or method.condition.name

    condition = conditions[prompt_name] if prompt_name else unlabelled_condition(conditions.values())
    name = model_name
    if label.method:
        name = f"{model_name} ({label.method} inputs)"
    elif prompt_name:
        name = labelled_name(model_name, prompt_name)
    submission = Submission(
        folder=folder,
        clips={case_id: folder / clip.name for case_id, clip in clips.items()},
        unused=unused,
        condition=condition,
        label=label,
        naming=next((clip.label for clip in clips.values() if clip.label != ExportLabel()), None),
    )
    is_probe = any(method.probe == condition.name for method in benchmark.methods)
    return Method(name, probe=condition.name if is_probe else "", submission=submission)


def _shared_label(
    folder: Path, clips: Collection[FoundClip], benchmark: Benchmark, twin_prompt: TwinPrompt | None, seed: int | None
) -> ExportLabel:
    """Returns the one label that all the clips have, once the options have filled in what their names leave out."""
    from_options = ExportLabel(prompt=twin_prompt or "", seed=seed)
    labelled = [(clip, _merged(clip, _spelled_out(clip, benchmark), from_options)) for clip in clips]
    if not labelled:
        return from_options
    first_clip, first_label = labelled[0]
    for clip, label in labelled:
        if label != first_label:
            raise InputError(
                f"{folder} has clips whose names say that they were made in different ways, such as {first_clip.name} "
                f"and {clip.name}. Give each export's clips their own folder. If a name has only lost its prompt or "
                "its seed, give --twin-prompt or --seed."
            )
    return first_label


def _spelled_out(clip: FoundClip, benchmark: Benchmark) -> ExportLabel:
    """Returns a clip's label with the real names of its method, its condition and any models of the catalogue."""
    label = clip.label
    catalogue_names = {as_word(name): name for name in catalogue().models}
    label = label.but(models={role: catalogue_names.get(word, word) for role, word in label.models.items()})
    if not label.method and not label.prompt:
        return label
    for method in benchmark.methods:
        if label.method == as_word(method.name):
            return label.but(method=method.name, prompt=method.condition.name)
        if not label.method and label.prompt == as_word(method.condition.name):
            return label.but(prompt=method.condition.name)
    raise InputError(
        f"{clip.name}: {benchmark.name} has no method or prompt '{label.method or label.prompt}'. "
        "Name the clip exactly after its exported folder."
    )


def _merged(clip: FoundClip, from_name: ExportLabel, from_options: ExportLabel) -> ExportLabel:
    """Returns what a clip's name and the options say together, or raises InputError if they disagree."""
    if from_name.prompt and from_options.prompt and from_name.prompt != from_options.prompt:
        raise InputError(
            f"--twin-prompt says {from_options.prompt}, but {clip.name} is named after an export of the "
            f"{from_name.prompt} prompt. Leave out --twin-prompt, or make the clips from an export of that prompt."
        )
    if from_name.seed is not None and from_options.seed is not None and from_name.seed != from_options.seed:
        raise InputError(
            f"--seed says {from_options.seed}, but {clip.name} is named after an export with seed {from_name.seed}. "
            "Leave out --seed, or make the clips from an export with that seed."
        )
    seed = from_options.seed if from_name.seed is None else from_name.seed
    return from_name.but(prompt=from_name.prompt or from_options.prompt, seed=seed)
