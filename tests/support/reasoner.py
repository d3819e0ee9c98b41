"""A reasoner that answers from a script, for the book-keeping that needs right or deliberately wrong answers."""

import re
from pathlib import Path

import worldstate
from worldstate.backends.prompts import load_prompt

PROMPT_FILES = sorted(Path(worldstate.__file__).parent.glob("*/prompts/**/*.txt"))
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
    "wide",
    "goes on",
    "is left",
    "is kept",
    "not given",
    "a fixture",
    "a different scene",
    "none of them",
    "spoken",
)
"""For each question with fixed answers, the one that changes nothing."""


class Slip(str):
    """An answer that does not fit its form, as a server may give."""


def names(people="nobody", things="nothing", place="unknown", found="nothing", **answers):
    """Returns the answers about one shot: its list of people and things, and any others by the name of their prompt."""
    return {"things": f"People: {people}\nThings: {things}\nPlace: {place}\nFound: {found}", **answers}


def _name_of(prompt):
    """Returns the name of the file that a prompt was loaded from."""
    return next(path.stem for path in PROMPT_FILES if prompt.instructions.startswith(load_prompt(path).instructions))


class ScriptedReasoner:
    """A reasoner whose `script` maps words of a question to answers, by the name of the prompt.

    An answer is a text, a list with a text for each attempt, a dict with the probability of each option, or a function
    from the question to one of those. Where the script is silent, nothing happens. Every answer but a `Slip` must fit
    the form that a local model is held to.
    """

    name = identity = "scripted-reasoner"

    def __init__(self, script=None):
        self.script = dict(script or {})
        self.asked = []
        """The prompt's name, the question and the attempt of each call."""

    def write(self, prompt, question, form, monitor, attempt=0):
        """Returns the scripted text."""
        answer = self._answer(prompt, question, attempt)
        if answer is None:
            asks_for_ending = "in view:" in question or "Must show:" in question
            return "" if asks_for_ending else "nothing"
        assert isinstance(answer, Slip) or re.fullmatch(form, answer), f"'{answer}' does not fit {form}"
        return answer

    def choose(self, prompt, question, options, monitor):
        """Returns the scripted probabilities. A plain answer gives all of it to the option that ends with it."""
        answer = self._answer(prompt, question)
        if isinstance(answer, dict):
            return [_probability_of(option, answer) for option in options]
        endings = (answer,) if answer else NOTHING_HAPPENS
        probabilities = [1.0 if _ends_with_any(option, endings) else 0.0 for option in options]
        assert sum(probabilities) == 1, f"{endings} is not one of {options}"
        return probabilities

    def questions(self, kind):
        """Returns the questions that were asked with the prompt of this name."""
        return [question for prompt_name, question, _ in self.asked if prompt_name == kind]

    def _answer(self, prompt, question, attempt=0):
        prompt_name = _name_of(prompt)
        self.asked.append((prompt_name, question, attempt))
        for words, answers in self.script.items():
            if words not in question or prompt_name not in answers:
                continue
            answer = answers[prompt_name]
            if callable(answer):
                answer = answer(question)
            if isinstance(answer, list):
                return answer[min(attempt, len(answer) - 1)]
            return answer
        return None


def _probability_of(option, probabilities):
    return sum(probability for ending, probability in probabilities.items() if option.endswith(f" {ending}."))


def _ends_with_any(option, endings):
    text = f" {option}".rstrip(".")
    return any(text.endswith(f" {ending}") for ending in endings)


BOX_OPENS = {"": {"reveal": "opened"}}
"""A script in which every hiding place that is asked about opens."""
