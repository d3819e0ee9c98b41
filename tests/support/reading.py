"""Reads shots with a scripted reasoner, and has the two shots that many tests of reading start from."""

from support.reasoner import ScriptedReasoner, names
from worldstate.agent.reading.shot import read_shot
from worldstate.state.state import State

HIDES = ("Ana puts an apple in a drawer.", names("Ana", "apple, drawer", places="The apple ends up inside the drawer."))
REVEALS = ("She pulls it open.", names("Ana", "drawer", reveal="opened"))


def read(*shots):
    """Returns the state after the shots, and the reasoner. Each shot is its prompt and the answers about it."""
    state = State()
    reasoner = ScriptedReasoner()
    for prompt, answers in shots:
        reasoner.script = {"": answers}
        state = read_shot(reasoner, state, prompt).state
    return state, reasoner
