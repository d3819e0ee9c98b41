"""Finds the turns during which a world's 3D scene cannot be built, as when an object's size comes out negative."""

from collections.abc import Mapping

from ..compile.scene_keyframes import in_filmed_place
from ..rules.evaluation import RuleError
from ..schema.document import KeyPath
from ..schema.fields import variables_read_by
from ..schema.scene_schema import Pose
from ..schema.variables import Ledger
from ..schema.world import World
from ..turns import TurnResult

_SCENE_KEY_PATH: KeyPath = ("scene",)


class SceneChecker:
    """Tries to build the scenes of many turns.

    Building is slow, so the scene is tried once for each combination of the values that it reads, and so is each pose.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._variables_read: dict[KeyPath, list[str]] = {}
        self._already_tried: set[object] = set()

    def find_problem(self, turn_result: TurnResult) -> str | None:
        """Returns the error of the first scene in a turn that cannot be built, or None if there is no new one."""
        before = turn_result.before
        try:
            for fired in turn_result.fired_rules:
                for ledger in (before, fired.after):
                    filmed_ledger = in_filmed_place(turn_result, ledger)
                    self._build_once(filmed_ledger, _SCENE_KEY_PATH, poses=None)
                    self._build_once(filmed_ledger, fired.key_path, fired.poses)
                before = fired.after
        except RuleError as error:
            return str(error)
        return None

    def _build_once(self, ledger: Ledger, key_path: KeyPath, poses: Mapping[str, Pose] | None) -> None:
        """Builds the scene with the poses from `key_path` in the file, unless that was tried with the same values."""
        if key_path not in self._variables_read:
            part = self._world.scene if poses is None else poses
            self._variables_read[key_path] = [*variables_read_by(part), "place"]
        values = tuple(ledger.get(path) for path in self._variables_read[key_path])
        if (key_path, values) in self._already_tried:
            return
        self._already_tried.add((key_path, values))
        self._world.build_scene(ledger, poses=poses)
