"""The nodes of the "setup" menu, which check this computer and download models.

They do what `worldstate doctor` and `worldstate models download` do, for people who have only ComfyUI.
"""

import secrets

from comfy_api.latest import io, ui

from ..backends.catalogue import catalogue
from ..backends.doctor import Finding, check_setup, downloads_for
from ..backends.downloads import needs_consent, require_space
from ..media.files import digest
from .shared import folders, host, sockets

_SECRET = secrets.token_hex()
"""New at every start, so that no shared workflow can arrive with a large download already agreed to."""
_CONFIRMATION_CODE_LENGTH = 6


class _Uncached(io.ComfyNode):
    """A node that runs every time, because it reports on the computer, which changes while its inputs do not."""

    @classmethod
    def fingerprint_inputs(cls, **inputs: object) -> float:
        return folders.always_rerun()


class Doctor(_Uncached):
    """Reports whether this computer can run a preset, with the problems first."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Doctor",
            "WorldState Doctor",
            "setup",
            "Checks libraries, model files, VRAM, RAM and disk against a preset, and recommends one.",
            inputs=[io.Combo.Input("preset", options=list(catalogue().presets), tooltip="The preset to check for.")],
            outputs=[io.String.Output("text")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, preset: str) -> io.NodeOutput:
        findings = sorted(check_setup(preset, folders.model_path), key=_display_order)
        return _text_output([str(finding) for finding in findings])


class DownloadModels(_Uncached):
    """Downloads the missing files of a preset or model. A large download needs a typed confirmation code."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        downloadable_models = [name for name, model in catalogue().models.items() if model.repository or model.files]
        names = [*catalogue().presets, *downloadable_models]
        return sockets.schema(
            "DownloadModels",
            "Download Models",
            "setup",
            "Lists what a preset or model lacks, and downloads it. A large download waits for your confirmation.",
            inputs=[
                io.Combo.Input("name", options=names, tooltip="A preset, or one model."),
                io.String.Input("confirm", default="", tooltip="Run once to see the size and a code; type it here."),
            ],
            outputs=[io.String.Output("text")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, name: str, confirm: str) -> io.NodeOutput:
        downloads = downloads_for([name], folders.model_path)
        missing = [download for download in downloads if download.find() is None]
        if not missing:
            return _text_output(["Nothing is missing."])

        listing = catalogue().licence_notices([name])
        listing += [download.describe() for download in missing]
        code = digest(_SECRET, name)[:_CONFIRMATION_CODE_LENGTH]
        is_confirmed = confirm.strip().lower() == code
        if needs_consent(missing) and not is_confirmed:
            total_gb = sum(download.gb for download in missing)
            request = f"To download about {total_gb:.0f} GB, type {code} into 'confirm' and run again."
            return _text_output([request, *listing])

        require_space(missing)
        for download in missing:
            download.fetch(host.monitor())
        return _text_output(["Downloaded. Press R to refresh the model lists.", *listing])


def _display_order(finding: Finding) -> tuple[bool, bool, bool]:
    """Sorts the recommendation first, then what needs attention, and within each, the long list of libraries last."""
    return finding.topic != "advice", finding.status == "ok", finding.topic == "library"


def _text_output(lines: list[str]) -> io.NodeOutput:
    """Gives the lines as the node's one output, and shows them on the node."""
    text = "\n".join(lines)
    return io.NodeOutput(text, ui=ui.PreviewText(text))
