"""What the shipped model hears. The real recordings here took no part in its training."""

import numpy as np
import pytest

import streamer
from streamer.media.second import SAMPLE_RATE
from streamer.views.sound import Spectrogram
from tests.support import concepts_in, ffmpeg, photo, real_data, require_networks, spans_in
from tests.views.signals import laid_out, noise, read, spoken, tone, write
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


@pytest.mark.parametrize("cycle", [0.3, 5])
def test_a_siren_under_louder_noise_is_found_at_its_time(tmp_path, cycle):
    pitch = 1050 + 400 * np.sin(2 * np.pi * np.arange(10 * SAMPLE_RATE) / SAMPLE_RATE / cycle)
    siren = 0.03 * np.sin(2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE)
    spans = spans_in(events(write(laid_out(24, {0: noise(24, 0.05), 7: siren}), tmp_path / "street.wav")))
    assert spans == {"siren": [pytest.approx((7, 17), abs=2)]}


def test_held_out_sirens_are_found():
    real_data("sounds")
    clips = [row.path for row in rows("sounds", held_out=True) if "siren" in row.present]
    assert sum("siren" in concepts_in(events(clip)) for clip in clips) >= 8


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
