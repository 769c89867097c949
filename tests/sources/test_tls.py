"""Certificates are checked before a password is sent, on every connection that a source leads to."""

import base64
import json
import ssl
import subprocess

import av
import certifi
import pytest

from streamer.sources.live import tls
from tests.sources.rig import Quiet, assert_like_the_clip, begin, watch, web_server
from tests.support import ffmpeg, of_type, program
from tools.cameras import free_port, running


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """Self-signed ones, each with its key in the same file. Only `loopback` names its address."""
    folder = tmp_path_factory.mktemp("certificates")
    subjects = dict.fromkeys(("camera", "impostor"), "/CN=IPC -addext basicConstraints=CA:FALSE")
    subjects |= {"loopback": "/CN=IPC -addext subjectAltName=IP:127.0.0.1", "nameless": "/CN=127.0.0.1"}
    for name, subject in subjects.items():
        making = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj {subject}"
        made = subprocess.run([program("openssl"), *making.split(), "-keyout", "-"], capture_output=True, check=True)
        (folder / f"{name}.pem").write_bytes(made.stdout)
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture(scope="module")
def site(mp4, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    ffmpeg(f"-i {mp4} -c copy", folder / "clip.mp4")
    ffmpeg(f"-i {mp4} -c copy -hls_list_size 0", folder / "clip.m3u8")
    ffmpeg(f"-i {mp4} -c copy -hls_list_size 0 -hls_segment_type fmp4", folder / "fragments.m3u8")
    (folder / "key").write_bytes(bytes(range(16)))
    (folder / "key.txt").write_text(f"key\n{folder / 'key'}\n")
    ffmpeg(f"-i {mp4} -c copy -hls_list_size 0 -hls_key_info_file {folder / 'key.txt'}", folder / "encrypted.m3u8")
    return folder


@pytest.fixture(params=["ca_file", "as on Windows"])
def each_ffmpeg(request, monkeypatch):
    if request.param == "as on Windows":
        really_open = av.open

        def ignoring_ca_file(*arguments, options=None, **more):
            return really_open(*arguments, options={k: v for k, v in (options or {}).items() if k != "ca_file"}, **more)

        monkeypatch.setattr(av, "open", ignoring_ca_file)
        monkeypatch.setattr(tls, "IGNORES_CA_FILE", True)


def cameras_file(folder, certificate, *urls):
    path = folder / "cameras.toml"
    path.write_text(f"certificate = '{certificate}'\n" + "".join(f"[[camera]]\nurl = '{url}'\n" for url in urls))
    return path


@pytest.mark.parametrize("name", ["clip.mp4", "clip.m3u8", "fragments.m3u8", "encrypted.m3u8"])
def test_a_trusted_server_is_read(each_ffmpeg, certificates, site, monkeypatch, name):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["loopback"]))
    with web_server(site, certificate=certificates["loopback"]) as url:
        assert_like_the_clip(watch(f"{url}/{name}"))


@pytest.mark.parametrize("name", ["clip.mp4", "clip.m3u8", "video.cgi"])
@pytest.mark.parametrize(("trusted", "reason"), [("loopback", "self-signed"), ("camera", "mismatch")])
def test_an_untrusted_server_is_asked_nothing(each_ffmpeg, certificates, monkeypatch, name, trusted, reason):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates[trusted]))
    asked = []
    with web_server(answer=asked.append, certificate=certificates["camera"]) as url:
        (record,) = watch(url.replace("//", "//admin:secret@") + f"/{name}")
    assert "certificate is not trusted" in record["message"] and reason in record["message"] and not asked


def test_the_segments_of_a_playlist_are_checked_too(certificates, site, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["loopback"]))
    asked = []
    with web_server(answer=asked.append, certificate=certificates["impostor"]) as other:
        (tmp_path / "a.m3u8").write_text((site / "clip.m3u8").read_text().replace("\nclip", f"\n{other}/clip"))
        with web_server(tmp_path, certificate=certificates["loopback"]) as url:
            (record,) = watch(f"{url}/a.m3u8")
    assert "certificate is not trusted" in record["message"] and not asked


def serving(path, text):
    def answer(handler):
        begin(handler, *([200] if handler.path == path else [404]), Content_Type="application/vnd.apple.mpegurl")
        handler.wfile.write(text.encode())

    return answer


@pytest.mark.parametrize("shown", ["loopback", "impostor"])
def test_so_are_those_of_a_playlist_of_any_name(certificates, site, monkeypatch, shown):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["loopback"]))
    with web_server(site, certificate=certificates[shown]) as other:
        playlist = (site / "clip.m3u8").read_text().replace("\nclip", f"\n{other}/clip")
        with web_server(answer=serving("/play", playlist), certificate=certificates["loopback"]) as url:
            records = watch(f"{url}/play")
    if shown == "loopback":
        assert_like_the_clip(records)
    else:
        assert "certificate is not trusted" in records[-1]["message"]


@pytest.mark.parametrize("name", ["clip.mp4", "clip.m3u8", "video.cgi", "plain-segments.m3u8"])
def test_https_never_leads_to_plain_http(certificates, site, monkeypatch, name):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["loopback"]))
    asked = []

    def answer(handler):
        if "segments" in name:
            serving(f"/{name}", (site / "clip.m3u8").read_text().replace("\nclip", f"\n{plain}/clip"))(handler)
        else:
            begin(handler, 302, Location=f"{plain}/{name}", Set_Cookie="session=1")

    with (
        web_server(answer=asked.append) as plain,
        web_server(answer=answer, certificate=certificates["loopback"]) as url,
    ):
        (record,) = watch(f"{url}/{name}")
    assert "plain http://" in record["message"] and not asked


def test_a_download_is_followed_to_another_secure_host(each_ffmpeg, certificates, site, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["loopback"]))
    own = {"certificate": certificates["loopback"]}
    with (
        web_server(site, **own) as other,
        web_server(answer=lambda handler: begin(handler, 302, Location=f"{other}/clip.mp4"), **own) as url,
    ):
        assert_like_the_clip(watch(f"{url}/clip.mp4"))


@pytest.mark.parametrize("bundle", ["the system's", "certifi's"])
def test_a_python_that_knows_no_file_of_authorities(certificates, site, tmp_path, monkeypatch, bundle):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    paths = ssl.get_default_verify_paths()._replace(cafile=None, capath=str(tmp_path))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    if bundle == "certifi's":
        monkeypatch.setattr(certifi, "where", lambda: str(certificates["loopback"]))
    else:
        (tmp_path / "ca-certificates.crt").write_bytes(certificates["loopback"].read_bytes())
    with web_server(site, certificate=certificates["loopback"]) as url:
        assert_like_the_clip(watch(f"{url}/clip.mp4"))


def test_a_playlist_behind_a_redirect_a_login_and_a_cookie(each_ffmpeg, certificates, site, tmp_path):
    def answer(handler):
        if handler.headers["Authorization"] != "Basic " + base64.b64encode(b"admin:p@ss").decode():
            begin(handler, 401, WWW_Authenticate='Basic realm="camera"', Connection="close")
        elif handler.path == "/live.m3u8":
            begin(handler, 302, Location=f"/{site.name}/clip.m3u8", Set_Cookie="seen=1; Path=/")
        elif handler.headers["Cookie"] == "seen=1":
            handler.directory = site.parent
            Quiet.do_GET(handler)

    with web_server(answer=answer, certificate=certificates["camera"]) as url:
        url = url.replace("//", "//admin:p@ss@") + "/live.m3u8"
        assert_like_the_clip(watch(cameras_file(tmp_path, certificates["camera"], url)))


def test_a_certificate_that_ffmpeg_cannot_match_is_explained(certificates, site, tmp_path):
    with web_server(site, certificate=certificates["nameless"]) as url:
        (record,) = watch(cameras_file(tmp_path, certificates["nameless"], f"{url}/clip.mp4"))
    assert "without a host name" in record["message"]


def test_a_camera_is_trusted_by_its_own_certificate_alone(each_ffmpeg, certificates, mp4, tmp_path):
    ports = {protocol: free_port() for protocol in ("rtsp", "rtsps", "rtmp", "rtmps")}
    settings = {f"{protocol}Address": f"127.0.0.1:{port}" for protocol, port in ports.items()}
    settings |= dict.fromkeys(("hls", "webrtc", "srt"), False) | {"rtspTransports": ["tcp"], "paths": {"cam": {}}}
    for protocol in ("rtsp", "rtmp"):
        settings |= {f"{protocol}Server{part}": str(certificates["camera"]) for part in ("Key", "Cert")}
        settings[f"{protocol}Encryption"] = "optional"
    (tmp_path / "mediamtx.yml").write_text(json.dumps(settings))
    plain, *urls = (f"{protocol}://127.0.0.1:{ports[protocol]}/cam" for protocol in ("rtsp", "rtsps", "rtmps"))
    publishing = f"-v fatal -re -stream_loop -1 -i {mp4} -c copy -rtsp_transport tcp -f rtsp {plain}"

    with running(program("mediamtx"), tmp_path / "mediamtx.yml"):
        refused = watch(*urls)  # retried until the server is up
        mistaken = watch(cameras_file(tmp_path, certificates["impostor"], *urls))
        with running(program("ffmpeg"), *publishing.split()):
            records = watch(
                cameras_file(tmp_path, certificates["camera"], *urls),
                until=lambda records: len({start["source"] for start in of_type(records, "start")}) == 2,
            )
    assert ["is not trusted" in error["message"] for error in of_type(refused, "error")] == [True, True]
    assert ["impostor.pem" in error["message"] for error in of_type(mistaken, "error")] == [True, True]
    assert not of_type(records, "error")
