"""`worldstate doctor` and `worldstate models`, for people who have only ComfyUI."""

import secrets

from comfy_api.latest import io, ui

from ..backends.catalogue import catalogue
from ..backends.doctor import downloads_for, examine
from ..backends.downloads import needs_consent, require_space
from ..media.files import digest
from .shared import folders, host, sockets

_SECRET = secrets.token_hex()
"""New at every start, so that no shared workflow can arrive with a large download already agreed to."""


class _Uncached(io.ComfyNode):
    @classmethod
    def fingerprint_inputs(cls, **inputs: object) -> float:
        """These describe the computer, which changes while their inputs do not. NaN never equals itself."""
        return float("nan")


class Doctor(_Uncached):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Doctor",
            "WorldState Doctor",
            "setup",
            "Checks libraries, model files, VRAM and disk against a preset.",
            inputs=[io.Combo.Input("preset", options=list(catalogue().presets), tooltip="The preset to check for.")],
            outputs=[io.String.Output("text")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, preset: str) -> io.NodeOutput:
        findings = sorted(examine(preset, folders.model_path), key=lambda f: (f.status == "ok", f.topic == "library"))
        text = "\n".join(map(str, findings))
        return io.NodeOutput(text, ui=ui.PreviewText(text))


class DownloadModels(_Uncached):
    @classmethod
    def define_schema(cls) -> io.Schema:
        names = [
            *catalogue().presets,
            *(name for name, model in catalogue().models.items() if model.repository or model.files),
        ]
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
        missing = [download for download in downloads_for([name], folders.model_path) if download.find() is None]
        total, code = sum(download.gb for download in missing), digest(_SECRET, name)[:6]
        lines = [f"{download.name}: about {download.gb:g} GB" for download in missing]
        if needs_consent(missing) and confirm.strip().lower() != code:
            lines.insert(0, f"To download about {total:.0f} GB, type {code} into 'confirm' and run again.")
        else:
            require_space(missing)
            for download in missing:
                download.fetch(host.monitor())
            lines.insert(0, "Downloaded. Press R to refresh the model lists." if missing else "Nothing is missing.")
        return io.NodeOutput("\n".join(lines), ui=ui.PreviewText("\n".join(lines)))
