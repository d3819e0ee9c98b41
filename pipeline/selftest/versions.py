"""Collects the versions of the software that a self-test ran on."""

import importlib.metadata
import platform
import tomllib
from pathlib import Path

import torch

from ...backends.doctor import library_versions


def software_versions() -> dict[str, str]:
    """Returns the version of this package, of Python and the system, of the GPU's toolkit, and of each library."""
    versions = {
        "worldstate": _own_version(),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
    }
    if torch.version.cuda:
        versions["cuda"] = torch.version.cuda
    if torch.version.hip:
        versions["rocm"] = torch.version.hip
    return versions | library_versions()


def _own_version() -> str:
    """A node pack is a checkout that was never installed, so its own file comes first."""
    project_file = Path(__file__).parents[2] / "pyproject.toml"
    if project_file.is_file():
        return str(tomllib.loads(project_file.read_text("utf-8"))["project"]["version"])
    return importlib.metadata.version("worldstate")
