"""The condition of a run: what its video model was told about each case. Scores compare only within one condition."""

from collections.abc import Collection

from ..state.values import Value


class Condition(Value):
    """The prompt that a video model was given, and whether that prompt gives the answer away."""

    name: str
    """A value of `--twin-prompt`, or 'unknown'."""
    states_ending: bool | None
    """None where it is not known."""

    @property
    def is_known(self) -> bool:
        """Returns whether anything says what the model was told."""
        return self.states_ending is not None


ACTION = Condition(name="action", states_ending=False)
"""The case's own prompt, with whatever a method works out for itself from the case's history."""
HARNESS_PROMPT = Condition(name="harness", states_ending=True)
"""The ending that the case's rule gives, as the harness words it."""
UNKNOWN = Condition(name="unknown", states_ending=None)


def labelled_name(method_name: str, condition_name: str) -> str:
    """Returns what results call a user's function, workflow or folder of clips under a condition."""
    return f"{method_name} ({condition_name} prompt)"


def unlabelled_condition(possible: Collection[Condition]) -> Condition:
    """Returns the condition of clips that come with no label. It is known only if their benchmark has no other."""
    if len(possible) == 1:
        return next(iter(possible))
    return UNKNOWN


def condition_notes(condition: Condition, is_probe: bool) -> list[str]:
    """Returns what a reader must be told about a condition, which is nothing if it gives no answer away."""
    if not condition.is_known:
        return ["The condition is unknown: nothing says whether the model's prompt stated the ending."]
    if not condition.states_ending:
        return []
    if is_probe:
        return [f"The {condition.name} probe states the ending in its prompt."]
    return [f"The {condition.name} prompt states the ending, so the model has only to show it, not to work it out."]
