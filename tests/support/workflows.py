"""Makes the shipped workflows cheap enough to run in a test."""

from support.comfy import api_form

CLIP_LENGTH = 9
_SMALL_INPUTS = {"length": CLIP_LENGTH, "width": 256, "frames": 2, "judge_frames": 2, "model": "vlm/tiny"}


def small_api_form(name):
    """Returns a draft workflow with short, small clips, a random-weight VLM and the scripted reasoner."""
    prompt = api_form(name)
    for node in prompt.values():
        inputs = node["inputs"]
        inputs.update({key: value for key, value in _SMALL_INPUTS.items() if key in inputs})
        if "vlm" in inputs:
            inputs["reasoner"] = ["reasoner", 0]
    prompt["reasoner"] = {"class_type": "TestOpener", "inputs": {}}
    return prompt
