"""A cancel stops the download of a file that the hub offers through Xet. The hub here is a mock on loopback."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, file_download
from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter

from worldstate.backends.catalogue import File, catalogue
from worldstate.backends.downloads import BYTES_PER_GB, Download
from worldstate.backends.protocols import Monitor

MEGABYTE = 10**6
SIZE_MB = 60


class Cancelled(BaseException):
    """Like ComfyUI's own, it is no Exception."""


class XetHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.path.endswith(".safetensors") else 404)
        self.send_header("Content-Length", SIZE_MB * MEGABYTE)
        self.send_header("ETag", "e" * 64)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("X-Xet-Hash", "a" * 64)
        self.send_header("X-Xet-Refresh-Route", f"http://127.0.0.1:{self.server.server_port}/xet-token")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with suppress(ConnectionError):
            for _ in range(SIZE_MB):
                self.wfile.write(bytes(MEGABYTE))

    def log_message(self, *_):
        pass


@pytest.fixture
def xet_hub(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), XetHub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield
        server.shutdown()


@pytest.fixture
def big_file(tmp_path):
    file = File(role="", folder="vae", url="https://huggingface.co/some/model/resolve/main/big.safetensors", gb=0.06)
    return Download(file, tmp_path / "vae" / file.name)


def test_a_cancel_stops_a_download_part_way(xet_hub, big_file):
    megabytes_done = [0]

    def check_cancel():
        if megabytes_done[-1]:
            raise Cancelled

    with pytest.raises(Cancelled):
        big_file.fetch(Monitor(lambda text, done, total: megabytes_done.append(done), check_cancel))
    assert 0 < megabytes_done[-1] < SIZE_MB / 2
    assert not big_file.target.exists()
    assert not constants.HF_HUB_DISABLE_XET


def test_every_file_is_small_enough_for_the_hub_to_send_without_xet():
    largest_gb = max(file.gb for model in catalogue().models.values() for file in model.files)
    assert largest_gb * BYTES_PER_GB < constants.MAX_HTTP_DOWNLOAD_SIZE


def test_the_command_line_keeps_xet_and_shows_one_rising_count(xet_hub, big_file, monkeypatch):
    """Xet's own server is not mocked, so its two counts are fed to the hub's reporter by hand."""

    def xet_get(incomplete_path, expected_size, tqdm_class, **_):
        options = {"reconstruction_desc": "", "total": expected_size, "log_level": 0, "tqdm_class": tqdm_class}
        with XetDownloadProgressReporter(**options) as reporter:
            for received_mb, written_mb in [(20, 0), (40, 10), (50, 60)]:
                counts = SimpleNamespace(
                    total_bytes=expected_size,
                    total_transfer_bytes_completed=received_mb * MEGABYTE,
                    total_bytes_completed=written_mb * MEGABYTE,
                    total_transfer_bytes_completion_rate=1,
                    total_bytes_completion_rate=1,
                )
                reporter.update_progress(counts)
        raise Cancelled

    monkeypatch.setattr(file_download, "xet_get", xet_get)
    megabytes_done = []
    with pytest.raises(Cancelled):
        big_file.fetch(Monitor(lambda text, done, total: megabytes_done.append(done)))
    assert megabytes_done == [0, 20, 20, 40, 60, 60]
