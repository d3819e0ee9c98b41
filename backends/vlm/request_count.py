"""Counts the requests that VLMs and reasoners are sent, with their images and tokens."""

from collections.abc import Iterable, Mapping

from pydantic import NonNegativeInt

from ...state.values import Value


class RequestCount(Value):
    """A number of requests to a model, and what they held. Counts can be added."""

    requests: NonNegativeInt = 0
    """Those that failed or were sent again are included."""
    images: NonNegativeInt = 0
    prompt_tokens: NonNegativeInt | None = None
    """The sum of what was reported, or None if no reply gave a number."""
    completion_tokens: NonNegativeInt | None = None
    requests_with_tokens: NonNegativeInt = 0
    """How many of the requests had both numbers reported. If that is not all of them, the sums are lower bounds."""

    @classmethod
    def sent(cls, images: int = 0) -> "RequestCount":
        """Returns the count of one request that has no reply yet."""
        return cls(requests=1, images=images)

    @classmethod
    def replied(cls, prompt_tokens: int | None, completion_tokens: int | None) -> "RequestCount":
        """Returns what a reply adds to the count of its request."""
        has_both = prompt_tokens is not None and completion_tokens is not None
        return cls(prompt_tokens=prompt_tokens, completion_tokens=completion_tokens, requests_with_tokens=int(has_both))

    def __add__(self, other: "RequestCount") -> "RequestCount":
        return RequestCount(
            requests=self.requests + other.requests,
            images=self.images + other.images,
            prompt_tokens=_sum_of_known(self.prompt_tokens, other.prompt_tokens),
            completion_tokens=_sum_of_known(self.completion_tokens, other.completion_tokens),
            requests_with_tokens=self.requests_with_tokens + other.requests_with_tokens,
        )


class RequestCounter:
    """Adds up requests by role. Its `add` can be a monitor's `count_request`."""

    def __init__(self) -> None:
        self.by_role: dict[str, RequestCount] = {}

    def add(self, role: str, count: RequestCount) -> None:
        """Adds a count to a role's."""
        self.by_role[role] = self.by_role.get(role, RequestCount()) + count


def sum_by_role(counts: Iterable[Mapping[str, RequestCount]]) -> dict[str, RequestCount]:
    """Returns the sum of several counts by role."""
    counter = RequestCounter()
    for by_role in counts:
        for role, count in by_role.items():
            counter.add(role, count)
    return counter.by_role


def _sum_of_known(*numbers: int | None) -> int | None:
    known = [number for number in numbers if number is not None]
    return sum(known) if known else None
