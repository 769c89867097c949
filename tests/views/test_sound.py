import librosa
import numpy as np
import pytest

from streamer.media.second import SAMPLE_RATE
from streamer.views.sound import Mfcc, Spectrogram
from tests.support import ffmpeg, require_networks
from tests.views.signals import described, laid_out, noise, read, spoken, tone, write


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return spoken("The quick brown fox jumps over the lazy dog, and runs away.", tmp_path_factory.mktemp("talk"))


@pytest.fixture(params=[Mfcc(), Spectrogram()], ids=["mfcc", "spectrogram"])
def view(request):
    require_networks(request.param)
    return request.param


@pytest.mark.parametrize("top", [3800, 8000])
def test_streamed_mfccs_agree_with_librosa(top):
    samples = noise(2.73) * np.geomspace(1, 1e-3, int(2.73 * SAMPLE_RATE)) + tone(2.73, 440, 0.003)
    power = librosa.feature.melspectrogram(
        y=samples, sr=SAMPLE_RATE, n_fft=400, hop_length=160, center=False, n_mels=40, fmax=top, htk=True, norm=None
    )
    cepstra = librosa.feature.mfcc(S=librosa.power_to_db(power, ref=np.max, top_db=45), n_mfcc=13)
    expected = np.vstack([cepstra, *(librosa.feature.delta(cepstra, order=order) for order in (1, 2))]).T[4:-4]

    np.testing.assert_allclose(np.concatenate(described(Mfcc(top=top, depth=45), samples)), expected, atol=5e-3)


def test_a_quiet_microphone_changes_nothing(view, talk):
    quiet = described(view, talk * 10 ** (-25 / 20))
    for one, other in zip(described(view, talk)[:3], quiet[:3], strict=True):
        np.testing.assert_allclose(one, other, atol=5e-3)


def test_camera_sound_is_described_like_the_original(view, talk, tmp_path):
    camera = read(ffmpeg(["-i", write(talk, tmp_path / "a.wav"), "-c:a", "pcm_alaw", "-ar", 8000], tmp_path / "b.wav"))
    original, narrow, other = (np.concatenate(described(view, x)[:3]) for x in (talk, camera, np.roll(talk, 24_000)))
    assert np.linalg.norm(narrow - original) < 0.25 * np.linalg.norm(other - original)


@pytest.mark.parametrize("seconds", [0.001, 0.03, 0.2, 1.001, 1.5])
def test_any_length_is_described_or_missing(view, seconds):
    results = described(view, noise(seconds))
    assert all(one is None or np.isfinite(one).all() for one in results)
    assert seconds < 0.2 or results[0] is not None


def test_digital_silence_is_a_missing_view(view):
    results = described(view, laid_out(3, {0: noise(1), 2: noise(1)}))
    assert results[1] is None
    np.testing.assert_array_equal(results[0], results[2])


def test_settings_out_of_range_are_refused():
    with pytest.raises(ValueError, match="top must be"):
        Mfcc(top=20_000)
