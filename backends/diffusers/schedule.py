"""Gives diffusers the noise schedule of ComfyUI's official templates, so that both sample a model the same way."""

from typing import Any

import numpy as np

from ..catalogue import Sampling

_TRAINING_LEVELS = 1000


def noise_levels(sampling: Sampling) -> np.ndarray:
    """Returns the noise level at each step of ComfyUI's 'simple' schedule, before shifting.

    The steps are even strides down from 1, and the last of them ends at 0.
    """
    planned_steps = sampling.steps
    if sampling.sampler == "uni_pc":
        # For this sampler ComfyUI plans one step more than it is asked for, and then drops the last.
        planned_steps += 1
    levels_done = np.arange(sampling.steps) * _TRAINING_LEVELS // planned_steps
    return 1 - levels_done / _TRAINING_LEVELS


def template_scheduler(sampling: Sampling) -> Any:
    """Returns a scheduler that gives the official template's timesteps, even in pipelines that accept no sigmas."""
    from diffusers import FlowMatchEulerDiscreteScheduler, UniPCMultistepScheduler

    if sampling.sampler == "uni_pc":
        scheduler = UniPCMultistepScheduler(
            prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=sampling.shift
        )
    else:
        scheduler = FlowMatchEulerDiscreteScheduler(shift=sampling.shift)
    set_timesteps = scheduler.set_timesteps

    def set_template_timesteps(steps: Any = None, device: Any = None, sigmas: Any = None, mu: Any = None) -> None:
        set_timesteps(device=device, sigmas=noise_levels(sampling))

    scheduler.set_timesteps = set_template_timesteps
    return scheduler
