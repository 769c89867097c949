import contextlib

import pytest
import webvtt
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import SourceError
from streamer.media.second import Gap, Phrase, Second
from streamer.speech import subtitles
from streamer.speech.subtitles import read_subtitles, subtitles_beside, with_subtitles

SRT = """1
00:00:01,000 --> 00:00:02,500
A dog
barks.

2
00:01:03,250 --> 01:00:00,000
42

3
01:00:00,000 --> 01:00:01,000
Tom & Zoë: 1 < 2
"""
VTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.500 align:start position:10%
<v Ann>A <00:01.500><c.loud>dog</c>
barks.

NOTE checked
twice

01:03.250 --> 01:00:00.000
42

01:00:00.000 --> 01:00:01.000
Tom &amp; Zoë: 1 &lt; 2

NOTE the end
"""
CUES = [Phrase("A dog barks.", 1, 2.5), Phrase("42", 63.25, 3600), Phrase("Tom & Zoë: 1 < 2", 3600, 3601)]


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    path = tmp_path_factory.mktemp("subtitles") / "film.srt"

    def parse(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_subtitles(path)

    return parse


SAVED = {
    "clean": SRT,
    "webvtt": VTT,
    "windows": "\ufeff" + SRT.replace("\n", "\r\n"),
    "windows webvtt": "\ufeff" + VTT.replace("\n", "\r\n"),
    "old mac": SRT.replace("\n", "\r"),
    "double spaced": SRT.replace("\n", "\r\r\n"),
    "no blank lines": SRT.replace("\n\n", "\n"),
    "spaces": SRT.replace("\n", " \n\t"),
    "title": "My film\n\n" + SRT,
    "points": SRT.replace(",", "."),
    "short times": SRT.replace("00:00:01,000", "0:0:1").replace("02,500", "02,5"),
    "tight arrow": SRT.replace(" --> ", "->"),
    "autocorrected arrow": SRT.replace("-->", "\N{EM DASH}>"),
    "styled": SRT.replace("A dog", r'{\an8}<font color="red"><i>A</i> dog</font>'),
    "out of order": "\n\n".join(reversed(SRT.split("\n\n"))),
    "empty cue": SRT + "\n4\n01:00:02,000 --> 01:00:03,000\n\n5\n01:00:04,000 --> 01:00:05,000\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_subtitles_as_people_save_them(parse, content):
    assert parse(content) == CUES


def test_webvtt_from_another_writer(parse):
    written = webvtt.WebVTT(captions=[webvtt.Caption("00:00:01.000", "00:00:02.500", ["A dog", "barks."])])
    assert parse(written.content) == CUES[:1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SRT.encode("utf-16"), "not UTF-8"),
        (SRT.encode("cp1252"), "not UTF-8"),
        (SRT.replace("02,500", "0x,500"), "line 2: .* is not like"),
        (SRT.replace("00:01:03,250 -->", "00:01:03,250 to"), "line 7: .* is not like"),
        (SRT.replace("00:00:02,500", "00:00:00,500"), "line 2: the subtitle ends before"),
        ("Just some words", "not SubRip or WebVTT"),
    ],
    ids=["utf-16", "cp1252", "time", "arrow", "backwards", "prose"],
)
def test_unreadable_subtitles_name_the_cause(parse, content, cause):
    with pytest.raises(SourceError, match=f"film.srt: .*{cause}"):
        parse(content)


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(SourceError, match="No such file"):
        read_subtitles(tmp_path / "film.srt")
    with (tmp_path / "film.srt").open("wb") as file:
        file.truncate(subtitles.MAX_BYTES + 1)
    with pytest.raises(SourceError, match="limit of 16 MiB"):
        read_subtitles(tmp_path / "film.srt")


@given(
    st.sampled_from([SRT, VTT]), st.integers(0, 300), st.integers(0, 20), st.binary(max_size=6) | st.text("09:,->\n")
)
def test_damage_gives_sound_cues_or_a_clear_error(parse, content, place, lost, junk):
    whole = content.encode()
    with contextlib.suppress(SourceError):
        cues = parse(whole[:place] + (junk if isinstance(junk, bytes) else junk.encode()) + whole[place + lost :])
        assert all(0 <= cue.start < cue.end and cue.text for cue in cues)


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 20))))
def test_each_second_gets_the_cues_that_overlap_it(spans):
    cues = [Phrase("word", start / 4, (start + length) / 4) for start, length in sorted(spans)]
    items = [*(Second(t, t + 1) for t in range(4)), Gap(4, 7, "lost"), *(Second(t, t + 1) for t in range(7, 12))]
    for before, after in zip(items, with_subtitles(items, cues), strict=True):
        if isinstance(before, Second):
            assert after.phrases == tuple(cue for cue in cues if cue.start < before.end and cue.end > before.start)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a [1].en.srt", "a [1].vtt"], "a [1].vtt"),
        (["a [1].pt-BR.SRT"], "a [1].pt-BR.SRT"),
        (["a [1].2.srt", "a [1].txt", "a 1.srt"], None),
    ],
)
def test_subtitles_are_found_beside_the_video(tmp_path, names, expected):
    for name in names:
        (tmp_path / name).write_bytes(SRT.encode())
    assert subtitles_beside(tmp_path / "a [1].mp4") == (expected and tmp_path / expected)
