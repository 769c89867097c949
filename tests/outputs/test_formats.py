import csv
import io
import json

import pytest
import webvtt
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from streamer.events.records import Scores, Utterance
from streamer.outputs.formats import FORMATS
from streamer.outputs.naming import safe_name
from tests.outputs.made import H264, as_json, end, exported, header, log_of, probe, ramp, start
from tests.support import program

EVENTS = [("dog", 1.0, 9.0), ("car", 2.0, 4.0), ("개", 5.0, 12.0)]


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("records", [[], log_of("a.mp4", EVENTS)])
def test_json_is_an_array_of_the_records(records):
    assert json.loads(exported("json", [*records, Scores(start=0, end=1, scores={})])) == as_json(records)


def test_csv_has_a_row_per_event_and_no_formulas():
    name = '=cmd|"x",\n.mp4'
    car, dog, _ = rows(exported("csv", log_of(name, EVENTS)))
    assert (car["source"], car["concept"], car["start"], car["end"]) == (f"'{name}", "car", "2.0", "4.0")
    assert (dog["detected_start"], dog["detected_end"], dog["sound"], dog["picture"]) == ("1.5", "8.5", "0.8", "")


@given(st.lists(st.tuples(st.integers(0, 400_000), st.integers(1, 4000)), max_size=12))
def test_vtt_cues_are_all_there_in_order_of_their_starts(spans):
    events = [(f"c{index}", float(begins), float(begins + lasts)) for index, (begins, lasts) in enumerate(spans)]
    events = [event for event in events if event[2] < 99 * 3600]  # the reader takes two digits of hours
    cues = webvtt.from_string(exported("vtt", log_of("a.mp4", events)))
    read = [(cue.text, cue.start_in_seconds, cue.end_in_seconds) for cue in cues]
    assert sorted(read) == sorted(events)
    assert read == sorted(read, key=lambda cue: cue[1])


def test_vtt_writes_a_cue_as_soon_as_it_can():
    sink = FORMATS["vtt"].sink(stream := io.StringIO())
    for record in [header("porch", live=True), start("porch", 1, "dog", 1), end("porch", 1, "dog", 1, 3)]:
        sink.write(record)
    assert stream.getvalue() == "WEBVTT - made by streamer\n\n00:00:01.000 --> 00:00:03.000\ndog\n\n"


def test_a_browser_reads_transcripts_in_vtt_as_text():
    records = log_of("a.mp4", [("dog", 3599.9996, 3601.25)])
    records[0].settings["speech"] = "en"
    said = "<b>a</b> &amp; b\n\n00:00.000 --> 00:01.000"
    records.insert(-1, Utterance(source="a.mp4", start=3590.0, end=3602.0, text=said))
    read = """text => new Promise(done => {
        const track = document.querySelector("track");
        const fields = cue => [cue.startTime, cue.endTime, cue.getCueAsHTML().textContent];
        track.onload = () => done([...track.track.cues].map(fields));
        track.src = URL.createObjectURL(new Blob([text], {type: "text/vtt"}));
        track.track.mode = "hidden";
    })"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.set_content("<video><track></video>")
        cues = page.evaluate(read, exported("vtt", records))
    assert cues == [[3590, 3602, '"<b>a</b> &amp; b 00:00.000 --> 00:01.000"'], [3600, 3601.25, "dog"]]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("variable.mp4", f"{H264} -an -vf select='lt(t\\,2)+not(mod(n\\,5))' -fps_mode vfr"),
        ("late.ts", f"{H264} -output_ts_offset 3600"),
        ("a.avi", "-c:v mjpeg -an"),
    ],
)
def test_frames_have_their_real_times_and_concepts(name, options, tmp_path):
    source = ramp(tmp_path / name, options)
    seen = probe(source, "-select_streams v -show_entries frame=best_effort_timestamp_time:format=start_time")
    times = [float(f["best_effort_timestamp_time"]) - float(seen["format"]["start_time"]) for f in seen["frames"]]
    listed = rows(exported("frames", log_of(source, EVENTS)))
    assert [int(row["frame"]) for row in listed] == list(range(len(times)))
    assert [float(row["time"]) for row in listed] == pytest.approx(times, abs=0.001)
    for row in listed:
        time = float(row["time"])
        assert row["concepts"] == ";".join(sorted(name for name, begins, ends in EVENTS if begins <= time < ends))
    assert len(rows(exported("frames", log_of(source, [], seconds=3.0)))) == sum(time < 2.999 for time in times)


@given(st.text(), st.text(), st.booleans())
def test_names_are_safe_in_topics_and_paths_and_stay_distinct(one, other, ascii_only):
    safe = safe_name(one, ascii_only=ascii_only)
    assert safe and not set(safe) & set('/\\+#.:*?"<>|$ \0\n') and safe[0] != "-"
    assert safe.isascii() or not ascii_only
    assert (safe == safe_name(other, ascii_only=ascii_only)) == (one == other)
