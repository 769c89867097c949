"""What the shipped model hears. The real recordings here took no part in its training."""

import numpy as np
import pytest

import streamer
from streamer.media.second import SAMPLE_RATE
from streamer.views.sound import Spectrogram
from tests.sound.signals import laid_out, noise, read, spoken, tone, write
from tests.support import concepts_in, ffmpeg, photo, real_data, require_networks, spans_in
from tools.general.recordings import rows


@pytest.fixture(autouse=True)
def networks():
    require_networks(Spectrogram())


@pytest.fixture(scope="module")
def barks():
    real_data("esc10")
    clips = [read(row.path) for row in rows("esc10", held_out=True) if "dog_bark" in row.present]
    return [clip / np.abs(clip).max() / 2 for clip in clips]


def events(path, **settings):
    return list(streamer.annotate(path, pad=0, gap=0, **settings))


def test_barks_mixed_into_other_video_are_found_at_their_times(barks, tmp_path):
    real_data("everyday")
    found = 0
    for bark, video in zip(barks, rows("everyday", held_out=True)[::5], strict=True):
        soundtrack = np.resize(read(video.path), 14 * SAMPLE_RATE)
        mixture = laid_out(14, {0: soundtrack / np.abs(soundtrack).max() / 6, 4.5: bark})
        loud = 4.5 + np.flatnonzero(np.abs(bark) > 0.05) / SAMPLE_RATE
        spans = spans_in(events(write(mixture, tmp_path / "mixed.wav"), concepts="dog")).get("dog", [])
        assert all(loud[0] - 2 <= start and end <= loud[-1] + 2 for start, end in spans)
        found += bool(spans)
    assert found >= 7


@pytest.mark.parametrize("sound", ["-c:a aac", "-c:a aac -af volume=-25dB", "-c:a pcm_alaw -ar 8000"])
def test_barking_over_a_flower_gives_both(barks, tmp_path, sound):
    track = write(np.concatenate(barks[:2]), tmp_path / "barks.wav")
    inputs = ["-loop", 1, "-r", 2, "-i", photo("flower"), "-i", track, "-t", 10, "-c:v", "mjpeg", *sound.split()]
    assert concepts_in(events(ffmpeg(inputs, tmp_path / "both.mkv"))) == {"dog", "flower"}


def test_talk_is_speech(tmp_path):
    talk = spoken("Good evening. Here is the weather for tomorrow, and for the rest of the week.", tmp_path)
    assert concepts_in(events(write(talk, tmp_path / "talk.wav"))) == {"speech"}


@pytest.mark.parametrize(
    "source",
    [
        "anullsrc",
        "anoisesrc=color=white:seed=1",
        "anoisesrc=color=pink:seed=1",
        "anoisesrc=color=brown:seed=1",
        "sine=frequency=440",
        "sine=frequency=1000",
        "sine=frequency=300:beep_factor=4",
    ],
)
def test_silence_noise_and_tones_give_nothing(tmp_path, source):
    assert not concepts_in(events(ffmpeg(f"-f lavfi -i {source} -t 20", tmp_path / "plain.wav")))


@pytest.mark.parametrize("mains", [50, 60])
def test_hum_gives_nothing(tmp_path, mains):
    hum = sum(tone(20, mains * order, 0.05 / order) for order in range(1, 8)) + noise(20, 0.002)
    assert not concepts_in(events(write(hum, tmp_path / "hum.wav")))
