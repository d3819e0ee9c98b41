"""A current folder with tiny inputs, in which commands run with scripted models."""

import pytest

from support.folders import set_up_workshop


@pytest.fixture
def renderer(tmp_path, monkeypatch):
    return set_up_workshop(tmp_path, monkeypatch)


@pytest.fixture
def run(cli, renderer):
    """Runs a command line, and checks its exit status unless `status` is None."""

    def run_line(line, status=0, input=None):
        result = cli(*line.split(), "--json", input=input)
        assert status in (None, result.exit_code), result.stderr
        return result

    return run_line
