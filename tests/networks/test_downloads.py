import hashlib
import logging
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from streamer.cli.demo import demo_photos
from streamer.errors import ModelError
from streamer.networks.downloads import Download
from streamer.networks.network import MOBILENET
from streamer.views.picture import MobileNet
from tests.support import cli, require_networks

CONTENT = bytes(range(256)) * 1000


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        status, body = self.server.answer
        self.send_response(status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMER_CACHE", str(tmp_path / "cache"))
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requests, server.answer = 0, (200, CONTENT)
        url = f"http://127.0.0.1:{server.server_port}/net.bin"
        server.download = Download("net.bin", url, hashlib.sha256(CONTENT).hexdigest(), 1)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_file_is_announced_and_fetched_once(server, caplog):
    with caplog.at_level(logging.INFO, "streamer"):
        assert server.download.fetch(offline=False).read_bytes() == CONTENT
        assert server.download.fetch(offline=True).read_bytes() == CONTENT
    assert server.requests == 1
    assert caplog.messages == [f"Downloading net.bin (1 MB, once) from {server.download.url}"]


@pytest.mark.parametrize(
    ("answer", "cause"), [((200, CONTENT[:5000]), "incomplete"), ((200, CONTENT[::-1]), "SHA-256"), ((404, b""), "404")]
)
def test_a_failed_download_leaves_nothing_and_the_next_succeeds(server, tmp_path, answer, cause):
    server.answer = answer
    with pytest.raises(ModelError, match=cause):
        server.download.fetch(offline=False)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    server.answer = 200, CONTENT
    assert server.download.fetch(offline=False).read_bytes() == CONTENT


def test_a_download_that_was_truncated_later_is_fetched_again(server):
    server.download.fetch(offline=False).write_bytes(CONTENT[:100])
    assert server.download.find() is None
    with pytest.raises(ModelError, match="is damaged"):
        server.download.fetch(offline=True)
    assert server.download.fetch(offline=False).read_bytes() == CONTENT


def test_offline_makes_no_request_and_names_both_remedies(server):
    with pytest.raises(ModelError, match=r"models --fetch.*STREAMER_NETWORKS"):
        server.download.fetch(offline=True)
    assert server.requests == 0


def test_the_users_folder_is_used_and_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMER_NETWORKS", str(tmp_path))
    (tmp_path / "net.bin").write_bytes(CONTENT)
    assert server.download.fetch(offline=False) == tmp_path / "net.bin"
    (tmp_path / "net.bin").write_bytes(b"<html>")
    with pytest.raises(ModelError, match="SHA-256"):
        server.download.fetch(offline=False)
    assert server.requests == 0


@pytest.fixture
def bare_machine(tmp_path):
    """An environment with nothing cached, whose hub refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield os.environ | {
            "STREAMER_CACHE": str(tmp_path / "cache"),
            "STREAMER_NETWORKS": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
        }


@pytest.mark.parametrize("options", [["--offline"], []])
def test_without_the_network_one_message_says_what_to_do(bare_machine, options):
    result = cli("annotate", *demo_photos(), *options, env=bare_machine)
    *announcement, message = result.stderr.splitlines()
    assert result.returncode == 1
    assert len(announcement) == (0 if options else 1)
    assert "streamer models --fetch" in message
    assert "STREAMER_NETWORKS" in message


def test_weights_in_the_users_folder_are_listed_as_ready(bare_machine, tmp_path):
    require_networks(MobileNet())
    (tmp_path / MOBILENET.weights.name).symlink_to(MOBILENET.weights.fetch(offline=False))
    listing = cli("models", env=bare_machine).stdout
    assert "network mobilenet: ready" in listing
    assert "network dino: not downloaded" in listing
