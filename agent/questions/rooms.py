"""Asks whether a name is a room's. 'Into the pantry' and 'into the tin' read alike, but only a tin hides a thing."""

from ..reading.session import EVEN_CHANCE, ReadingSession


def is_room(session: ReadingSession, name: str) -> bool:
    """Asks whether this is somewhere that people go, such as a room or a garden, and not a thing."""
    probabilities = session.weigh("room", f"the {name}", "It is a", ("place", "thing"))
    return probabilities["place"] > EVEN_CHANCE
