"""Says how far a run's judge can be trusted: whether it is a small model, and whether it was calibrated."""

from pathlib import Path
from typing import Literal

from ...backends.protocols import DEFAULT_THRESHOLD
from ...backends.remote.server import RemoteVLM
from ...pipeline.model_selection import ModelSelection
from ...state.values import Value
from ..reports.tables import WorkingNote

ThresholdSource = Literal["default", "number", "other_calibration", "own_calibration"]

_SMALL_REMEDY = "For scores that you will quote, give --judge a model of 3 billion parameters or more."
_CALIBRATION_REMEDY = "Run 'worldstate calibrate' with it as --vlm, and give that folder as --threshold."


class JudgeStanding(Value):
    """What was known of a run's judge when the run began."""

    small: bool | None
    """None if its size is unknown, as it is for a model that only a ComfyUI server has."""
    threshold_source: ThresholdSource
    calibrated_vlm: str = ""
    """The VLM that was measured by the calibration that gave the threshold, if one did."""

    @classmethod
    def of(cls, models: ModelSelection) -> "JudgeStanding":
        """Returns the standing of a selection's judge, without loading it."""
        calibrated_vlm = models.calibrated.name if models.calibrated else ""
        return cls(
            small=models.is_small("judge"), threshold_source=_threshold_source(models), calibrated_vlm=calibrated_vlm
        )

    def warnings(self, judge: str) -> list[WorkingNote]:
        """Returns a warning, with its remedy, for each reason to doubt the judge that has this name."""
        warnings = []
        if self.small:
            doubt = "is a small model, so the scores may reflect its mistakes more than the clips'."
            warnings.append(WorkingNote(f"The judge, {judge}, {doubt} {_SMALL_REMEDY}", f"The judge {doubt}"))
        if self.threshold_source != "own_calibration":
            sentences = [f"The judge, {judge}, is uncalibrated, so how often it is right is not known."]
            if self.threshold_source == "number":
                sentences.append("A threshold that is given as a number is not a calibration.")
            elif self.threshold_source == "other_calibration":
                sentences.append(
                    f"The calibration that was given is of another model, or of other files or settings "
                    f"({self.calibrated_vlm})."
                )
            warnings.append(WorkingNote(" ".join([*sentences, _CALIBRATION_REMEDY]), "The judge is uncalibrated."))
        return warnings


def _threshold_source(models: ModelSelection) -> ThresholdSource:
    calibrated = models.calibrated
    if calibrated is None:
        return "default" if models.threshold == DEFAULT_THRESHOLD else "number"
    if calibrated.identity:
        is_of_judge = calibrated.identity == models.calibration_identity("judge")
    else:
        is_of_judge = calibrated.name == _name_when_loaded(models)
    return "own_calibration" if is_of_judge else "other_calibration"


def _name_when_loaded(models: ModelSelection) -> str:
    """Returns the judge's own name, which is all that a calibration without an identity recorded of its VLM."""
    profile = models.profile("judge")
    if profile:
        return RemoteVLM(profile).name
    return Path(models.specifier("judge")).resolve().name
