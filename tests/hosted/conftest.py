"""The mock service, for the tests of hosted models."""

import pytest

from support.dashscope import dashscope_server


@pytest.fixture
def service(tmp_path, monkeypatch):
    """The mock, whose profiles are 'image' and 'video'."""
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))
    with dashscope_server(tmp_path / "profiles.toml") as running:
        yield running
