import pytest

from streamer.phrases.scores import CROPS, PICTURE
from tests.support import require_networks


@pytest.fixture(scope="session")
def image_text():
    require_networks(*PICTURE.uses, PICTURE, CROPS)
