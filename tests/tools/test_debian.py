import pytest

from tools.debian import is_permissive

COPYRIGHT = """Format: https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/

Files: *
Copyright: Someone
License: GPL-3+

Files: land/*
 sounds/*
Copyright: Various
License: public-domain
 Taken from somewhere.

Files:
 land/*-shared*
 land/b?y.jpg
Copyright: Another
License: CC-BY-SA-4.0

Files: sounds/a bang.wav
Copyright: A third
License: CC-BY-NC-3.0

Files: credited.jpg
Copyright: A fourth
License: CC-BY-4.0
"""


@pytest.mark.parametrize("name", ["land/sea.jpg", "sounds/hum.wav", "credited.jpg"])
def test_what_anyone_may_use_is_taken(name):
    assert is_permissive(name, COPYRIGHT)


@pytest.mark.parametrize("name", ["logo.png", "land/sea-shared1.jpg", "land/bay.jpg", "sounds/a bang.wav"])
def test_copyleft_and_non_commercial_files_are_not(name):
    assert not is_permissive(name, COPYRIGHT)
