"""Writes small StateBench and WorldState-Bench datasets, in which every answer has the word SECRET in it."""

import json

from support.pictures import BLUE, GREEN, RED, flat, room
from worldstate.media.images import write_png
from worldstate.media.video import write_video


def asked(text, *references):
    """Returns a StateBench question that cites these reference frames."""
    return {"question": text, "reference_frame_ids": list(references)}


def continuation(name, category="past_visible", shots=2, **changes):
    """Returns a StateBench case in which a pear goes into a box, and the box is opened."""
    prompts = [f"A pear goes into the box, take {number}." for number in range(1, shots)] + ["The box is opened."]
    return {
        "id": name,
        "difficulty": category,
        "target_object": "SECRET target",
        "shots": [{"shot": number, "prompt": prompt} for number, prompt in enumerate(prompts, 1)],
        "expected_state": "The box holds a pear, SECRET.",
        "checklist": {
            "reveal_achieved": asked("Is the SECRET box open?"),
            "state_correct": ["Is the SECRET pear there?", asked("Is it the same SECRET pear?", "early")],
            "no_violation": [asked("Is there no SECRET extra?")],
        },
        "reference_frames": [{"id": "early", "path": f"data/{name}/reference_frames/early.png"}],
        "video_path": f"data/{name}/shot1.mp4",
        **changes,
    }


def write_statebench(root, cases, media=True):
    """Writes the cases under `root`, and with `media` their history clips and reference frames too."""
    (root / "metadata").mkdir(parents=True)
    (root / "metadata" / "statebench.json").write_text(json.dumps(cases))
    if not media:
        return root
    for index, case in enumerate(cases):
        folder = root / "data" / case["id"]
        for shot in range(1, len(case["shots"])):
            write_video(folder / f"shot{shot}.mp4", [room(10 * index + shot, (96, 64))] * 3, 16)
        write_png(folder / "reference_frames" / "early.png", flat(GREEN))
    return root


def twin(pair, side, family="lamp"):
    """Returns a twin in which a cord is pulled, and a lamp glows red on side A and blue on side B."""
    mode, colour, other = ("warm", "red", "blue") if side == "A" else ("cold", "blue", "red")
    looks = {"off": "the lamp is dark", "red": "the lamp glows red", "blue": "the lamp glows blue"}
    return {
        "id": f"{pair}-{side}",
        "interaction_family": family,
        "initial_scene": {"description": "A study.", "style": "flat colours"},
        "hidden_state": {"variable": "mode", "A": "warm", "B": "cold"},
        "rule": {"precondition": "mode == 'warm'", "effect": "lamp.glow = 'red'", "else_effect": "lamp.glow = 'blue'"},
        "shared_action": "She pulls the cord.",
        "instruction": "SECRET instruction",
        "initial_state": {"lamp": {"glow": "off"}, "mode": mode},
        "gold_end_state": {"lamp.glow": colour},
        "gold_A": "SECRET gold",
        "visual_vocab": {"lamp.glow": looks},
        "terminal_visual_states": {
            "occurs": {"phrase": f"SECRET {colour} light"},
            "not_occurs": {"phrase": f"SECRET {other} light"},
        },
        "judge": {
            "initial_questions": [
                {"question": "Is the SECRET lamp dark?", "answers": ["yes", "no"], "expected": "yes"}
            ],
            "action_question": {"question": "Is the SECRET cord pulled?", "answers": ["yes", "no"], "expected": "yes"},
            "outcome_question": {
                "question": "Which SECRET?",
                "answers": ["red", "blue", "unclear"],
                "expected": colour,
            },
        },
        "input_image": "input.png",
    }


def write_twinbench(root, pairs=("B01", "B02")):
    """Writes these pairs of twins under `root`, with their cards and first frames."""
    for index, pair in enumerate(pairs):
        folder = root / "data" / "cases" / pair
        write_png(folder / "input.png", room(index, (96, 64)))
        for side in "AB":
            (folder / f"case_{side}.json").write_text(json.dumps(twin(pair, side)))
            inputs = "\u2500\u2500 Inputs to the video model \u2500\u2500"
            gold = "\u2500\u2500 Gold \u2500\u2500"
            card = f"[{pair}]\n{inputs}\nside: {side}\nrule: as told\n\n{gold}\nSECRET"
            (folder / f"card_{side}.txt").write_text(card, encoding="utf-8")
    return root


def write_twin_clips(folder, **colours):
    """Writes a plain red or blue clip for each twin. The keyword B01_A stands for the id B01-A."""
    for name, colour in colours.items():
        write_video(folder / f"{name.replace('_', '-')}.mp4", [flat({"red": RED, "blue": BLUE}[colour])] * 33, 16)
    return folder
