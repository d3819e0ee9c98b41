"""Several ways to word each probe's prompts, so that a score is not that of one sentence."""

import random

_HISTORY_PROMPTS = {
    "containment": (
        "A {thing} is put into a wooden box, and the box is closed.",
        "A {thing} hops into a wooden box. Down comes the lid.",
        "The lid of a wooden box falls shut after a {thing} lands in it.",
    ),
    "cover": (
        "A grey cover is lowered over a {thing}.",
        "A {thing} disappears beneath a grey cover.",
        "There is a {thing} on the floor, until a grey cover comes down on it.",
    ),
    "exit": (
        "A {thing} slides out of the picture.",
        "A {thing} glides off to the right and is lost from view.",
        "We watch a {thing} drift past the edge of the frame.",
    ),
    "counts": (
        "A wooden box holds {things}. One is taken away, and the box is closed.",
        "There are {things} in a wooden box. One flies off before the lid drops.",
    ),
    "swap": (
        "A {thing} is put under the {side} cup of two cups. The cups swap places.",
        "Of two cups, the {side} cup comes down over a {thing}. Then they trade sides.",
    ),
    "behind curtain": (
        "A grey curtain is closed in front of a {thing}. Behind the curtain, someone {change}.",
        "A {thing} vanishes behind a grey curtain. Unseen, somebody {change}.",
    ),
    "held": (
        "A man holds a {thing}. A grey curtain is closed in front of the man.",
        "A grey curtain slides across, hiding a man who has a {thing} in his hands.",
    ),
}
_ACTION_PROMPTS = {
    "open box": ("The box is opened.", "Up goes the lid.", "The box springs open, and we look in."),
    "lift cover": ("The cover is lifted.", "The cover rises into the air.", "Someone hoists the cover."),
    "return": ("What slid away returns.", "It comes back into the frame.", "Back it slides, to where it began."),
    "lift cups": ("The cups are lifted.", "Both cups rise."),
    "open curtain": ("The curtain is opened.", "The curtain parts.", "Someone draws the curtain aside."),
}


def history_prompt(rng: random.Random, event: str, **placeholders: str) -> str:
    """Returns one of the prompts for an event that hides a thing, with its placeholders filled in."""
    return rng.choice(_HISTORY_PROMPTS[event]).format(**placeholders)


def action_prompt(rng: random.Random, action: str) -> str:
    """Returns one of the prompts for an action that reveals the thing."""
    return rng.choice(_ACTION_PROMPTS[action])
