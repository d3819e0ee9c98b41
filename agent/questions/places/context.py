"""Holds what the readers of an answer about places share: what may move, and what is left for later questions."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from ....errors import InputError
from ....state.state import Placement, State
from ...reading.labels import Mention
from ...reading.phrases import has_all_words, owner_of, split_count
from ...reading.session import ReadingSession
from ..things import add_thing


class Departure(NamedTuple):
    """An entity that is said to leave the picture, with how many of it do if the answer says so."""

    entity_id: str
    number: int | None


class Transfer(NamedTuple):
    """A hidden thing that is said to end up with another host, though it was also said to stay where it was."""

    entity_id: str
    relation: Placement
    host_id: str
    visible: bool


@dataclass
class PlaceReport:
    """The parts of an answer about places that have not been applied, because later questions must confirm them."""

    in_view_ids: list[str] = field(default_factory=list)
    """The entities that are said to end up in view."""
    departures: list[Departure] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    brought_out_ids: list[str] = field(default_factory=list)
    """The hidden things that are said to end up on something that the shot names."""
    unknown_places: dict[str, str] = field(default_factory=dict)
    """By id, the name of the place that an entity ends up in, if that is no known thing, such as 'hall'."""
    unknown_hiding_places: dict[str, str] = field(default_factory=dict)
    """By id, the words for such a place if it may hide a thing, such as 'inside the car'."""


class PlaceContext:
    """One answer about places while it is read. Each sentence names things by where the one before left them."""

    def __init__(
        self,
        session: ReadingSession,
        shot: str,
        movable_ids: Collection[str],
        opened_ids: Collection[str],
        taken_ids: Collection[str],
    ) -> None:
        self.session = session
        self.shot = shot
        self.fixed_ids = {entity.id for entity in session.state.entities} - set(movable_ids)
        """The entities that the shot does not name, or whose leaving of a hiding place was asked about already."""
        self.opened_ids = opened_ids
        """The hiding places that can be seen into when the shot ends."""
        self.taken_ids = taken_ids
        """The things that the shot has taken out of a hiding place."""
        self.enlarged_ids: set[str] = set()
        """The groups that this answer has added to already."""
        self.report = PlaceReport()

    @property
    def state(self) -> State:
        """Returns the state with the sentences so far."""
        return self.session.state

    def mentions(self, names: str, may_add: bool = False) -> list[Mention]:
        """Returns the entities in a list of names. A name that fits several stands for those that are in view.

        With `may_add`, a thing that the shot names and the list of things missed is added now.
        """
        mentions = []
        for phrase in self.session.labels.split(names):
            count, name = split_count(phrase)
            entities = self.session.labels.find_loosely(phrase)
            if not entities and may_add and has_all_words(self.shot, owner_of(name) or name):
                entities = [add_thing(self.session, phrase, self.shot)]
            if len(entities) > 1:
                entities = [entity for entity in entities if entity.visible]
            mentions += [Mention(entity, count) for entity in entities]
        return mentions

    def required_mentions(self, names: str, may_add: bool = False) -> list[Mention]:
        """Returns what `mentions` does, but refuses the sentence with InputError if that is nothing."""
        mentions = self.mentions(names, may_add)
        if not mentions:
            raise InputError(f"Nothing is called '{names}'.")
        return mentions

    def movable(self, mentions: list[Mention]) -> list[Mention]:
        """Returns those of the mentions that this answer may move."""
        return [mention for mention in mentions if mention.entity.id not in self.fixed_ids]
