"""Passwords work however they are typed, and appear nowhere."""

import traceback
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamer
from streamer.config.cameras import find_cameras
from streamer.config.locations import is_stream, parse
from streamer.config.redaction import redact
from streamer.config.settings import Settings
from streamer.config.source_names import public_name
from streamer.errors import SourceError, UsageError
from tests.sources.rig import has, signals, watch
from tests.support import cli, concepts_in
from tools.cameras import MockCamera, Play, free_port


def with_login(url, login):
    return url.replace("://", f"://{login}@")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("rtsp://admin:hunter2@cam:554/live?channel=1", "rtsp://cam:554/live?channel=1"),
        ("rtsp://admin:a@b#c/d%@cam/live", "rtsp://cam/live"),
        ("https://TOKEN@host/x.mp4", "https://host/x.mp4"),
        ("http://cam/v.cgi?user=me&pwd=a&b&res=2", "http://cam/v.cgi?user=***&pwd=***&res=2"),
        ("https://s3/x.mp4?X-Amz-Signature=ab12&v=1", "https://s3/x.mp4?X-Amz-Signature=***&v=1"),
        ("http://cam/v?password=a@b&res=2", "http://cam/v?password=***&res=2"),
        ("http://cam:81/v?password=a@b", "http://***"),
        ("rtsp://cam/user=admin_password=tl3_channel=1.sdp", "rtsp://cam/user=***"),
        ("No such command 'rtsp:/admin:two words@cam'.", "No such command 'rtsp:/cam'."),
        ("admin:hunter2@192.168.1.9/live: no such file", "192.168.1.9/live: no such file"),
        ("http://cam/v?token=*** (2): timed out", "http://cam/v?token=*** (2): timed out"),
        ("http://cam/v?token=abc: timed out", "http://cam/v?token=***: timed out"),
        ("https://host/@channel/x.mp4", "https://host/@channel/x.mp4"),
        (r"C:\clips\me@home.mp4: at 1:23", r"C:\clips\me@home.mp4: at 1:23"),
    ],
)
def test_redact(text, shown):
    assert redact(text) == shown


PASSWORDS = st.text("QZ79@#/%?:&= +\\é", min_size=1, max_size=8).map(lambda middle: f"Q{middle}Z")


@given(PASSWORDS, st.sampled_from(["", "7"]), st.sampled_from(["cam", "cam:554/live?channel=1", "[::1]/live"]))
def test_a_raw_password_is_understood_or_refused_and_never_shown(password, first, place):
    typed = f"rtsp://admin:{first}{password}@{place}"
    try:
        parts = urlsplit(parse(typed).address)
    except UsageError as error:
        assert "%2F" in str(error)
    else:
        assert parts.hostname in ("cam", "::1")
        assert unquote(parts.password) in (first + password, unquote(first + password))
    assert public_name(typed) == f"rtsp://{place}"


@given(PASSWORDS)
def test_an_encoded_password_is_left_as_it_is(password):
    address = f"rtsp://admin:{quote(password, safe='')}@cam/a"
    assert parse(address).address == address


@pytest.mark.parametrize(
    ("password", "typed"),
    [("p@s#s/w%rd", "p%40s%23s%2Fw%25rd"), ("p@s#s/w%rd", "p@s#s/w%rd"), ("7/a@+ %41", "${CAMERA_PASSWORD}")],
)
def test_the_camera_gets_the_password(clip, monkeypatch, password, typed):
    monkeypatch.setenv("CAMERA_PASSWORD", password)
    with MockCamera(clip, Play(speed=6), login=f"admin:{password}") as camera:
        records = watch(with_login(camera.url, f"admin:{typed}"), until=has("start"))
    assert "red" in concepts_in(records) and {record["source"] for record in records} == {camera.url}


def test_a_wrong_password_is_an_error_that_no_traceback_gives_away(clip):
    with MockCamera(clip, login="admin:right") as camera, pytest.raises(SourceError, match="refused") as caught:
        list(streamer.annotate(with_login(camera.url, "admin:" + "hunter" + "2"), model=signals()))
    error = caught.value
    while error:
        assert "hunter2" not in "".join(traceback.format_exception(error)) + repr(error.args)
        error = error.__context__


def test_a_password_that_is_refused_after_it_has_worked_is_tried_again(clip):
    with MockCamera(clip, Play(2, 6), login="admin:right") as camera:

        def reboot(records):
            if records[-1]["type"] == "status":
                camera.login = "admin:right" if "refused" in records[-1].get("reason", "") else "nobody:yet"
            return has("gap")(records)

        records = watch(with_login(camera.url, "admin:right"), until=reboot)
    assert not has("error")(records) and records[-1]["complete"]


def test_the_command_line_shows_no_secret(clip, tmp_path):
    with MockCamera(clip, login="admin:right") as camera:
        down = f"http://127.0.0.1:{free_port()}/video.cgi?token=hunter2"
        sources = with_login(camera.url, "admin:hunter2"), down
        options = "--concepts", "motion", "--duration", 2, "-o", tmp_path / "log.jsonl", "--scores", tmp_path / "scores"
        result = cli("annotate", *sources, *options)
    assert result.returncode == 1 and "password was refused" in result.stderr
    mistyped = [cli("rtsp://admin:hunter2@cam"), cli("annotate", "rtsp:/admin:hunter2@cam")]
    assert [one.returncode for one in mistyped] == [2, 2]
    written = [path.read_text() for path in tmp_path.iterdir()]
    assert "hunter2" not in str([written, [one.stdout + one.stderr for one in (result, *mistyped)]])


def test_cameras_that_differ_only_in_secrets_get_names_of_their_own():
    cameras = find_cameras([f"http://nvr/live?token={token}" for token in "abc"], Settings())
    assert [camera.name.removeprefix("http://nvr/live?token=***") for camera in cameras] == ["", " (2)", " (3)"]
    assert "token=a" not in repr(cameras)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("rstp://cam/live", "did you mean 'rtsp'"),
        ("rtsp:/cam", "begins with one of .*rtsp"),
        ("admin:hunter2@cam/live", "begins with one of .*rtsp"),
        ("rtsp://cam:port/live", "HOST:PORT"),
        ("file:///etc/x.mp4", "by its path"),
        ("webcam:front", "webcam:N"),
        ("rtsp://admin:${NOT_SET_ANYWHERE}@cam", "NOT_SET_ANYWHERE is not set"),
    ],
)
def test_a_mistyped_source_names_its_fault(typed, message):
    assert is_stream(typed)
    with pytest.raises(UsageError, match=message):
        parse(typed)


@pytest.mark.parametrize("path", ["webcam.mp4", "microwave", "C:/clips/a.mp4", "C:\\a@b.mp4", "12:30 yard.mp4", "a/b"])
def test_paths_are_not_streams(path):
    assert not is_stream(path)
