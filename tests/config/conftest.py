from tests.sources.conftest import clip as clip
from tests.sources.conftest import own_naming_key as own_naming_key
