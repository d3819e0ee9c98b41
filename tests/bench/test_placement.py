"""Which workers are started for a run. Ray is replaced by a stand-in, and no server is contacted."""

from contextlib import nullcontext

import pytest

from worldstate.batch.methods import LAST_FRAME
from worldstate.batch.workers import placement
from worldstate.errors import InputError
from worldstate.pipeline.model_selection import ModelSelection


@pytest.fixture
def pool_on_ray(monkeypatch, cache):
    monkeypatch.setattr(placement, "ray_workers", lambda *_: nullcontext(["actor"]))

    def worker_pool(server):
        on_ray = placement.Placement(servers=[server], ray_address="local")
        return on_ray.worker_pool(LAST_FRAME, ModelSelection(), cache)

    return worker_pool


def test_with_ray_only_the_actors_make_server_workers(pool_on_ray, monkeypatch):
    monkeypatch.setattr(placement, "ServerWorker", lambda *_: pytest.fail("one was made in this process"))
    with pool_on_ray("server.invalid") as pool:
        assert pool.remote == ["actor"]


def test_a_bad_address_is_refused_before_ray_starts(pool_on_ray):
    with pytest.raises(InputError, match="not a server's address"), pool_on_ray("two words"):
        pass
