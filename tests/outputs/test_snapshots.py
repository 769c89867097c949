"""Alerts with a picture: beside the clips, on the broker and in the webhook."""

import base64
import io
import json
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import streamer
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings
from streamer.errors import UsageError
from streamer.events.records import AlertPicture
from streamer.outputs import clip_names, outbox
from streamer.outputs.clip_folder import ClipFolder, parts_of
from streamer.outputs.mqtt import Mqtt
from streamer.outputs.webhook import Webhook
from streamer.runner import Runner
from tests.outputs.made import SQUARE, duration, end, enter, feed, header, leave, ramp, start, status, summary, tracking
from tests.outputs.receiver import receiver
from tests.outputs.test_clips import clips_module, long_event, stream
from tests.support import eventually, ffmpeg, free_port, of_type
from tools.cameras import CAMERA_CODECS, MockCamera, Play

MOTION = {"concepts": "motion", "pad": 1, "gap": 0}


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """A red box crosses a blue picture from 5 s to 9 s, and nothing else happens."""
    scene = "color=blue:s=320x240:r=15:d=13[a];color=red:s=60x90:r=15[b];[a][b]overlay='(t-5)*65':80:shortest=1"
    options = f"-f lavfi -i \"{scene}:enable='between(t,5,9)'\" -f lavfi -i sine=d=13 -g 15 {CAMERA_CODECS}"
    return ffmpeg(options, tmp_path_factory.mktemp("visit") / "visit.mkv")


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return ramp(tmp_path_factory.mktemp("ramp") / "ramp.mp4")


def shows_the_box(jpeg):
    pixels = np.asarray(Image.open(io.BytesIO(jpeg))).astype(int)
    return pixels.shape == (240, 320, 3) and (pixels[..., 0] - pixels[..., 2] > 150).sum() > 4000


def picture(jpeg=b"\xff\xd8 picture", source="porch"):
    return AlertPicture(source=source, time=1.5, jpeg=jpeg)


def test_a_file_s_records_name_a_snapshot_that_is_there_already_and_the_clip(visit, tmp_path):
    records = []
    for record in streamer.annotate(visit, clips=tmp_path, **MOTION):
        records.append(record)
        assert record["type"] != "start" or shows_the_box(Path(record["snapshot"]).read_bytes())
    (begun,), (event,) = of_type(records, "start"), of_type(records, "end")
    assert all(begun[name] == event[name] for name in ("snapshot", "clip", "clip_start"))
    assert event["clip_start"] == event["start"]
    assert duration(event["clip"]) == pytest.approx(event["end"] - event["start"], abs=0.25)
    list(streamer.annotate(visit, clips=tmp_path, **MOTION))
    assert set(map(str, tmp_path.iterdir())) == {event["snapshot"], event["clip"]}

    Path(event["snapshot"]).write_text("retouched")
    (again,) = of_type(streamer.annotate(visit, clips=tmp_path, **MOTION), "end")
    assert Path(event["snapshot"]).read_text() == "retouched" and shows_the_box(Path(again["snapshot"]).read_bytes())


def test_a_camera_s_picture_reaches_the_folders_the_broker_and_the_webhook(visit, broker, tmp_path):
    saved = []
    with MockCamera(visit, Play(speed=3)) as camera, receiver(port := free_port()) as posted:
        (tmp_path / "cameras.toml").write_text(f'[camera.porch]\nurl = "{camera.url}"\n')
        receivers = {"mqtt": broker.url, "webhook": f"http://127.0.0.1:{port}/"}
        outputs = OutputSettings(clips=tmp_path / "clips", mqtt_snapshots=True, webhook_snapshots=True, **receivers)
        runner = Runner([tmp_path / "cameras.toml"], Settings(duration=12, **MOTION), outputs)
        runner.destinations.save_live_clips_in(tmp_path / "kept", saved.append)
        assert runner.run(threading.Event())
    (alert,) = [record for _, record in posted if "snapshot_base64" in record]
    jpeg = base64.b64decode(alert.pop("snapshot_base64"))
    assert alert["type"] == "start" and shows_the_box(jpeg) and shows_the_box(Path(alert["snapshot"]).read_bytes())
    broker.wait_for("streamer/porch/availability", "offline")
    retained = broker.retained()
    config = json.loads(retained["homeassistant/image/streamer_porch/latest-snapshot/config"])
    assert (retained[config["image_topic"]], config["content_type"]) == (jpeg, "image/jpeg")
    assert json.loads(retained[config["json_attributes_topic"]]) == alert
    order = broker.messages.index
    assert order((config["image_topic"], jpeg)) < order(("streamer/porch/motion/state", "ON"))
    assert alert in broker.records("streamer/porch/events")
    (kept,) = saved
    assert (kept.path, kept.id, kept.start) == (tmp_path / "kept" / Path(alert["clip"]).name, 1, alert["clip_start"])
    assert kept.path.read_bytes() == Path(alert["clip"]).read_bytes() and shows_the_box(kept.snapshot.read_bytes())


def test_no_picture_is_sent_unasked_and_an_earlier_run_s_is_withdrawn(visit, broker, tmp_path):
    records = [header("a.mp4"), picture(source="a.mp4"), start("a.mp4", 1, "dog", 1.0), summary("a.mp4", 9)]
    feed(Mqtt(broker.url, threading.Event(), snapshots=True), records)
    eventually(lambda: "streamer/files/snapshot/jpeg" in broker.retained())
    broker.messages.clear()
    with receiver(port := free_port()) as posted:
        list(streamer.annotate(visit, clips=tmp_path, mqtt=broker.url, webhook=f"http://127.0.0.1:{port}", **MOTION))
    assert len(posted) == 4 and max(len(json.dumps(record)) for _, record in posted) < 1000
    assert not [topic for topic in broker.retained() if "/snapshot/" in topic]
    assert not any(broker.payloads("streamer/files/snapshot/jpeg"))


@pytest.mark.parametrize("name", ["mqtt", "webhook"])
def test_pictures_need_their_receiver(name):
    with pytest.raises(UsageError, match=f"needs --{name}"):
        OutputSettings(**{f"{name}_snapshots": True})


def test_in_an_outage_the_oldest_records_lose_their_pictures_and_none_is_lost(monkeypatch):
    monkeypatch.setattr(outbox, "MOST_PICTURE_BYTES", 250)
    with Webhook(f"http://127.0.0.1:{(port := free_port())}", threading.Event(), snapshots=True) as sink:
        sink.write(header("porch", live=True))
        for number in range(1, 6):
            sink.write(picture(bytes([number]) * 100))
            sink.write(start("yard", 9, "car", 1.0))
            sink.write(start("porch", number, "dog", 1.0))
        with receiver(port) as posted:
            eventually(lambda: len(posted) == 11)
    sent = {one["id"]: base64.b64decode(one["snapshot_base64"])[0] for _, one in posted if "snapshot_base64" in one}
    assert sent == {4: 4, 5: 5}


def test_an_alert_that_is_too_large_goes_without_its_picture():
    with receiver(port := free_port(), iter([413, 200]).__next__) as posted:
        sink = Webhook(f"http://127.0.0.1:{port}", threading.Event(), snapshots=True)
        feed(sink, [picture(), start("porch", 1, "dog", 1.0)])
    assert [(one["id"], "snapshot_base64" in one) for _, one in posted] == [(1, False)]


def test_a_track_s_records_name_its_clip_and_a_passer_by_s_name_none(video, tmp_path):
    records = [enter("porch", 1, 2.0), enter("porch", 1, 7.0, "step"), leave("porch", 1, 7.0, 8.0, "step")]
    records += [leave("porch", 1, 2.0, 8.5), start("porch", 1, "person", 1.0)]
    script = [(9, one) for record in records for one in (picture(), record)] + [(13, summary("porch", 12))]
    snapshot, clip = sorted(stream(video, tmp_path, script, first=tracking("porch", live=True, zone={"step": SQUARE})))
    named = (str(snapshot), str(clip), 4.0)
    assert [(one.snapshot, one.clip, one.clip_start) for one in records] == [(None,) * 3, *[named] * 3, (None,) * 3]


def test_the_parts_of_a_long_event_follow_from_its_record(video, tmp_path, monkeypatch):
    monkeypatch.setattr(clips_module, "PART_SECONDS", 5)
    parts = stream(video, tmp_path, script := long_event())
    assert len(parts) == 2 and parts_of(Path(script[-1][1].clip)) == parts


def test_a_cap_counts_and_deletes_snapshots_but_not_one_that_was_renamed(video, tmp_path):
    def record(number, cap=None):
        event = end("porch", number, "dog", 4.0, 10.0)
        script = [(5, picture(b"\xff\xd8" + bytes(100_000))), (5, start("porch", number, "dog", 4.0)), (13, event)]
        stream(video, tmp_path, script, cap=cap)
        return Path(event.snapshot), Path(event.clip)

    (first, _), _ = record(1), record(2)
    kept = first.rename(tmp_path / "burglar.jpg")
    newest = record(3, cap=f"{110 + first.with_suffix('.mp4').stat().st_size // 1000}kB")
    assert set(tmp_path.iterdir()) == {kept, *newest}


def test_a_disk_that_stalls_holds_up_no_record(video, tmp_path, monkeypatch):
    moving = threading.Event()
    monkeypatch.setattr(clip_names, "DISK_PATIENCE", 0.01)
    monkeypatch.setattr(ClipFolder, "save_snapshot", lambda *_: moving.wait(60))
    began, events = time.monotonic(), [start("porch", number, "dog", 4.0) for number in (1, 2)]
    script = [(5, one) for event in events for one in (picture(), event)] + [(6, status("porch")), (7, moving.set)]
    stream(video, tmp_path, script)
    assert time.monotonic() - began < 60 and all(event.clip and not event.snapshot for event in events)
