"""`worldstate doctor`: reports whether this computer can run a preset, and what it lacks."""

from ..backends.doctor import check_setup
from ..backends.hardware.advice import recommend
from ..backends.hardware.computer import this_computer
from .shared import options
from .shared.console import command


def doctor(
    preset: options.Preset = options.DEFAULT_PRESET,
    comfyui: options.ComfyUIFolder = None,
    as_json: options.Json = False,
) -> None:
    """Check libraries, model files, VRAM, RAM and disk against a preset, and recommend one."""
    with command(as_json) as terminal:
        findings = check_setup(preset, options.comfyui_locator(comfyui))
        problems = [finding for finding in findings if finding.status == "problem"]
        ready = not problems

        readiness = "ready" if ready else "not ready"
        summary = f"The {preset} preset is {readiness}."
        if any(problem.topic == "model" for problem in problems):
            download_command = f"worldstate models download {preset}"
            if comfyui:
                download_command += f' --comfyui "{comfyui}"'
            summary += f" Get its models with '{download_command}'."

        computer = this_computer()
        document = {
            "preset": preset,
            "ready": ready,
            "findings": [finding.model_dump() for finding in findings],
            "computer": computer.model_dump(),
            "recommended": recommend(computer, in_comfyui=comfyui is not None).model_dump(),
        }
        lines = [str(finding) for finding in findings]
        terminal.result(document, "\n".join([*lines, summary]))
