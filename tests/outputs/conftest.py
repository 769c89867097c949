import ssl
import subprocess

import pytest

from tests.outputs.broker import Broker
from tests.support import program


@pytest.fixture
def private_authority(tmp_path, monkeypatch):
    """The certificate and key of 127.0.0.1, from a trusted authority without key usages, under Python 3.13's checks."""
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    for command in (
        "req -x509 -nodes -newkey rsa:2048 -subj /CN=home -keyout ca.key -out ca.pem",
        "req -nodes -newkey rsa:2048 -subj /CN=server -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out server.pem",
    ):
        subprocess.run([program("openssl"), *command.split()], cwd=tmp_path, check=True, capture_output=True)

    def strict(*given, create=ssl.create_default_context, **more):
        (context := create(*given, **more)).verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return tmp_path / "server.pem", tmp_path / "server.key"


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path)
    broker.start()
    yield broker
    broker.stop()
