"""The clip that a killed run was writing is made when its folder is next opened."""

import json
import shutil
import time

import av
import numpy as np
import pytest

from streamer.files import JOURNALS
from streamer.library import Library
from streamer.media.replay import replaying
from streamer.media.writing.clip import Clip
from streamer.media.writing.journal import Journal, recover
from streamer.media.writing.marks import mark_of
from streamer.media.writing.tracks import Track
from streamer.outputs.clip_folder import ClipFolder, live_mark
from tests.library.test_cameras import annotating, read_until
from tests.support import ffmpeg
from tools.cameras import MediaMtx

RED_WITH_TONE = "-f lavfi -i color=red:s=160x120:r=15:d=30 -f lavfi -i sine=300:d=30:r=8000 -g 15"


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs MediaMTX")
@pytest.mark.parametrize("codec", ["aac", "pcm_mulaw"])
def test_after_kill_9_the_open_event_plays_with_its_sound(model, tmp_path, codec):
    source = ffmpeg(f"{RED_WITH_TONE} -c:v libx264 -bf 0 -pix_fmt yuv420p -c:a {codec}", tmp_path / "red.mkv")
    lib, clips = tmp_path / "lib", tmp_path / "clips"
    with MediaMtx(tmp_path) as server:
        server.publish(source, "porch")
        url = server.url("rtsp", "porch")
        with annotating(url, model, "--library", lib, "--no-embeddings", "--clips", clips) as run:
            header, began = read_until(run, "source"), read_until(run, "start", "red")
            time.sleep(6)
            Library(lib).close()
            ClipFolder(clips, None)
            assert not list(tmp_path.glob("**/clips/[!.]*.mp4")), "a running clip is left alone"
            reached = next(one for one in map(json.loads, run.stdout) if one["type"] == "status")["open"][0]
            run.kill()
    (tmp_path / "log.jsonl").write_text(f"{json.dumps(header)}\n{json.dumps(began)}\n")
    with Library(lib) as own, Library(tmp_path / "from-log") as logged:
        logged.add(tmp_path / "log.jsonl")
        parts = [part for one in (own, logged) for part in one.footage(one.events(concept="red")[0])]
    name = began["clip"].rpartition("/")[2]
    assert [part["path"] for part in parts] == [str(lib / "clips" / name), str(clips / name)]
    for part in parts:
        assert part["offset"] == began["start"] and part["end"] > max(reached["detected"][1] - 3, began["start"] + 4)
        with av.open(part["path"]) as saved:
            frames = list(saved.decode())
        pictures = [frame for frame in frames if isinstance(frame, av.VideoFrame)]
        sound = np.concatenate([frame.to_ndarray()[0] for frame in frames if isinstance(frame, av.AudioFrame)])
        assert pictures[-1].time > 4 and pictures[-1].to_ndarray(format="rgb24")[..., 0].mean() > 200
        assert len(sound) > 4 * 8000 and abs(np.abs(np.fft.rfft(sound[-8000:])).argmax() - 300) < 3
    assert mark_of(clips / name) == live_mark(clips / name)
    ClipFolder(clips, None)
    assert not list(tmp_path.glob("**/.unfinished-*"))


@pytest.mark.parametrize("codec", ["libx264", "libx265", "libvpx-vp9"])
def test_a_journal_cut_anywhere_gives_the_frames_before_the_cut(tmp_path, codec):
    source = ffmpeg(
        f"-f lavfi -i testsrc=s=64x64:r=10:d=8 -f lavfi -i sine=d=8 -g 20 -c:v {codec} -pix_fmt yuv420p",
        tmp_path / "a.mp4",
    )
    with replaying(source, until=8) as (streams, packets):
        tracks = {"video": Track(streams.video), "audio": Track(streams.audio)}
        journal = Journal(Clip(tmp_path / "clip.mp4", [*tracks.values()], 2.5, 99, lead_in=1.9, mark="m"), "about")
        for packet in packets:
            for chunk in tracks[packet.stream.type].convert(packet):
                journal.take(chunk)
    (path,) = tmp_path.glob(JOURNALS)
    written, counts = path.read_bytes(), []
    journal.discard()
    with av.open(source) as original:
        first = next(frame for frame in original.decode(video=0) if frame.time > 2.49).to_ndarray()
    for size in 0, 30, 300, *range(1000, len(written), len(written) // 12), len(written):
        path.write_bytes(written[:size])
        made = []
        recover(tmp_path, lambda *one: made.append(one))  # noqa: B023
        assert not list(tmp_path.glob(".*"))
        for clip, about in made:
            with av.open(clip) as saved:
                frames = list(saved.decode(video=0)) if saved.streams.video else []
            assert about == "about" and all(np.array_equal(frame.to_ndarray(), first) for frame in frames[:1])
            counts.append(len(frames))
            clip.unlink()
    assert counts == sorted(counts) and counts[-1] >= 35
