"""A reasoner that answers from a script, for the book-keeping that needs right or deliberately wrong answers."""

import re
from pathlib import Path

import worldstate
from worldstate.backends.prompts import load_prompt

PROMPT_FILES = sorted(Path(worldstate.__file__).parent.glob("*/prompts/*.txt"))
NOTHING_HAPPENS = (
    "not touched",
    "unchanged",
    "put away",
    "still",
    "stayed",
    "different",
    "thing",
    "solid",
    "an object",
    "kept their sides",
    "ordinary",
)


class Slip(str):
    """An answer that does not fit its form, as a server may give."""


def names(people="nobody", things="nothing", place="unknown", found="nothing", **answers):
    """The answers about one shot: its list of people and things, and any others by the name of their prompt."""
    return {"things": f"People: {people}\nThings: {things}\nPlace: {place}\nFound: {found}", **answers}


class ScriptedReasoner:
    """`script` maps words of a question to answers by prompt. A list has an answer for each attempt,
    and a dict has the probability of each option.

    Where the script is silent, nothing happens. Every answer must fit the form that a local model is held to.
    """

    name = identity = "scripted-reasoner"

    def __init__(self, script=None):
        self.script, self.asked = dict(script or {}), []

    def _answer(self, prompt, question, attempt=0):
        kind = next(
            path.stem for path in PROMPT_FILES if prompt.instructions.startswith(load_prompt(path).instructions)
        )
        self.asked.append((kind, question, attempt))
        for words, answers in self.script.items():
            if words in question and kind in answers:
                answer = answers[kind]
                answer = answer(question) if callable(answer) else answer
                return answer[min(attempt, len(answer) - 1)] if isinstance(answer, list) else answer
        return None

    def write(self, prompt, question, form, monitor, attempt=0):
        answer = self._answer(prompt, question, attempt)
        if answer is None:
            return "" if "in view:" in question or "Must show:" in question else "nothing"
        assert isinstance(answer, Slip) or re.fullmatch(form, answer), f"'{answer}' does not fit {form}"
        return answer

    def choose(self, prompt, question, options, monitor):
        answer = self._answer(prompt, question)
        if isinstance(answer, dict):
            return [sum(p for word, p in answer.items() if option.endswith(f" {word}.")) for option in options]
        wanted = (answer,) if answer else NOTHING_HAPPENS
        odds = [float(f" {option}".rstrip(".").endswith(tuple(f" {word}" for word in wanted))) for option in options]
        assert sum(odds) == 1, f"{wanted} is not one of {options}"
        return odds

    def questions(self, kind):
        return [question for asked, question, _ in self.asked if asked == kind]


BOX_OPENS = {"": {"reveal": "opened"}}
