"""The views that `train` offers, by the names that users type."""

from streamer.views.base import Encoder, View
from streamer.views.corners import Corners
from streamer.views.gabor import Gabor
from streamer.views.picture import Dino, MobileNet
from streamer.views.sift import Sift
from streamer.views.sound import Mfcc, Spectrogram
from streamer.views.supervector import Supervector
from streamer.views.text import Text
from streamer.views.words import Words
from streamer.views.yamnet import Yamnet


def _wide_mfcc(encoder: Encoder) -> Mfcc:
    """MFCCs need the whole band to do well, so unlike the spectrogram they do not carry over to 8 kHz sound."""
    return Mfcc(top=8000, depth=55, encoder=encoder)


VIEWS: dict[str, View] = {
    "picture": MobileNet(),
    # Larger than the shipped models': at twice the cost, it is two or three points better on actions.
    "picture_strong": Dino(side=224),
    "gabor": Gabor(encoder=Words(size=25, standardise=True)),
    "sift": Sift(encoder=Words(size=1024, cells=3)),
    "motion_words": Corners(flow=True, mirror=True, encoder=Words(size=200)),
    "spectrogram": Spectrogram(),
    "audio_words": _wide_mfcc(Words(size=1024, nearest=5, standardise=True, root=True)),
    "audio_tfidf": _wide_mfcc(Words(size=1024, nearest=5, standardise=True, root=True, idf=True)),
    "supervector": _wide_mfcc(Supervector(size=8, relevance=8)),
    "yamnet": Yamnet(),
    "text": Text(),
}

# Where the papers' settings differ.
PAPER_VIEWS: dict[str, View] = VIEWS | {
    "motion_words": Corners(select_scale=True, encoder=Words(size=200)),
    "audio_words": _wide_mfcc(Words(size=4096, nearest=5, standardise=True)),
    "audio_tfidf": _wide_mfcc(Words(size=4096, nearest=5, standardise=True, idf=True)),
    "supervector": _wide_mfcc(Supervector(size=32, relevance=8)),
}
