"""Finds, imports and calls a Python function that the user names on the command line.

A reference only ever comes from the command line. No dataset, workflow or result folder can make one run.
"""

import importlib
import importlib.util
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ...errors import InputError, ModelError, WorldStateError
from ...media.files import digest, file_digest
from ..catalogue import catalogue
from ..protocols import SILENT, Monitor
from ..remote.profiles import PROFILE_PREFIX

_IDENTIFIER = r"[^\W\d]\w*"
_REFERENCE = re.compile(rf"(?P<source>.+\.py|{_IDENTIFIER}(\.{_IDENTIFIER})*):(?P<name>{_IDENTIFIER})")


@dataclass(frozen=True)
class UserFunction:
    """A function in a Python file or in a module. Nothing is imported until it is loaded."""

    source: str
    """The file's absolute path, or the module's name."""
    name: str

    @classmethod
    def parse(cls, text: str) -> "UserFunction | None":
        """Returns the function that `file.py:name` or `module:name` refers to, or None for any other text."""
        is_catalogue_model = text.partition("=")[0] in catalogue().models
        if is_catalogue_model or text.startswith(PROFILE_PREFIX):
            return None
        if text.endswith(".py"):
            raise InputError(f"{text}: say which of its functions to call, as in {text}:NAME.")
        match = _REFERENCE.fullmatch(text)
        if match is None:
            return None
        source = match["source"]
        if source.endswith(".py"):
            source = str(Path(source).expanduser().resolve())
        return cls(source, match["name"])

    @property
    def reference(self) -> str:
        """The text that names this function from any working folder."""
        return f"{self.source}:{self.name}"

    @property
    def label(self) -> str:
        """The name that reports show, which has no path in it."""
        return f"{Path(self.source).name}:{self.name}"

    def load(self) -> Callable[..., Any]:
        """Imports the function, or raises an InputError that says why it cannot be."""
        function = getattr(self._module(), self.name, None)
        if not callable(function):
            raise InputError(f"{self.source} has no function '{self.name}'.")
        return function

    def identity(self) -> str:
        """Returns a hash that changes with the named file, the file that defines the function, and its `version`."""
        function = self.load()
        modules = (self._module(), sys.modules.get(getattr(function, "__module__", "")))
        files = dict.fromkeys(getattr(module, "__file__", None) for module in modules)
        code = [file_digest(Path(file)) for file in files if file] or [self.source]
        version = self.version()
        if version:
            code.append(version)
        return digest(self.name, *code)

    def version(self) -> str:
        """Returns the function's `version` attribute, which stands for what its file does not show, such as weights."""
        return str(getattr(self.load(), "version", ""))

    @contextmanager
    def reporting_errors(self, monitor: Monitor = SILENT) -> Iterator[None]:
        """Raises whatever the user's code raises in the block as a ModelError that says where it happened."""
        try:
            yield
        except WorldStateError:
            raise
        except (Exception, SystemExit) as error:
            monitor.check_cancel()  # A cancel is not a failure of the function.
            raise ModelError(f"{self.label} failed: {self._describe(error)}") from error

    def _module(self) -> ModuleType:
        is_file = self.source.endswith(".py")
        if is_file and not Path(self.source).is_file():
            raise InputError(f"{self.source}: no such Python file.")
        search_folder = Path(self.source).parent if is_file else Path.cwd()
        if str(search_folder) not in sys.path:
            sys.path.append(str(search_folder))
        try:
            if is_file:
                return _import_file(Path(self.source))
            return importlib.import_module(self.source)
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.source} cannot be imported: {self._describe(error)}") from error

    def _describe(self, error: BaseException) -> str:
        """Returns an error with the last line of the user's own file that it passed, or else with its last line."""
        description = f"{type(error).__name__}: {error}"
        own_file = getattr(sys.modules.get(self.source), "__file__", self.source)
        frames = traceback.extract_tb(error.__traceback__)
        own_frames = [frame for frame in frames if frame.filename == own_file]
        last_frame = (own_frames or frames)[-1]
        if last_frame.filename.startswith("<"):  # Such frames are Python's own import machinery.
            return description
        return f"{description} ({Path(last_frame.filename).name}, line {last_frame.lineno})"


def _import_file(path: Path) -> ModuleType:
    """Imports a Python file, once for each version of its text."""
    module_name = f"worldstate_function_{digest(str(path), file_digest(path))}"
    if module_name not in sys.modules:
        spec = importlib.util.spec_from_file_location(module_name, path)
        assert spec is not None
        module = importlib.util.module_from_spec(spec)
        sys.modules[module_name] = module
        try:
            # Python's own loader would take stale bytecode for a file that was edited twice in one second.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))  # noqa: S102
        except BaseException:
            del sys.modules[module_name]
            raise
    return sys.modules[module_name]
