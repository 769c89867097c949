"""The views that `train` offers, by the names that users type."""

from streamer.views.base import View
from streamer.views.corners import Corners
from streamer.views.gabor import Gabor
from streamer.views.picture import Dino, MobileNet
from streamer.views.sift import Sift
from streamer.views.sound import Mfcc, Spectrogram
from streamer.views.supervector import Supervector
from streamer.views.text import Text
from streamer.views.words import Words
from streamer.views.yamnet import Yamnet

VIEWS: dict[str, View] = {
    "picture": MobileNet(),
    "picture_strong": Dino(),
    "gabor": Gabor(encoder=Words(size=25, standardise=True)),
    "sift": Sift(encoder=Words(size=1024, cells=3)),
    "motion_words": Corners(flow=True, mirror=True, encoder=Words(size=200)),
    "spectrogram": Spectrogram(),
    "audio_words": Mfcc(encoder=Words(size=1024, nearest=5, standardise=True)),
    "audio_tfidf": Mfcc(encoder=Words(size=1024, nearest=5, standardise=True, idf=True)),
    "supervector": Mfcc(encoder=Supervector(size=32, relevance=8)),
    "yamnet": Yamnet(),
    "text": Text(),
}

# Where the papers' settings differ. Their sound views hear the whole band, which an 8 kHz camera does not send.
PAPER_VIEWS: dict[str, View] = VIEWS | {
    "motion_words": Corners(select_scale=True, encoder=Words(size=200)),
    "audio_words": Mfcc(top=8000, depth=55, encoder=Words(size=4096, nearest=5, standardise=True)),
    "audio_tfidf": Mfcc(top=8000, depth=55, encoder=Words(size=4096, nearest=5, standardise=True, idf=True)),
    "supervector": Mfcc(top=8000, depth=55, encoder=Supervector(size=32, relevance=8)),
}
