"""What an output may replace, and what it keeps of the file that was there."""

import io
import os
import shutil
import stat
import subprocess
import sys

import pytest

import streamer
from streamer.events.records import Leave, Scores
from streamer.files import may_replace, replacing
from streamer.model.file import save_model
from streamer.model.motion import motion_model
from streamer.outputs.formats import FORMATS
from streamer.outputs.tables import SCORES, ScoresCsv
from streamer.web.live.labels_file import LabelsFile
from tests.outputs.made import INSTALLED_FORMATS, exported, feed, header, log_of
from tests.support import cli, ffmpeg, of_type, parse_log

FOREIGN = [
    "Things to film\n  1. the dog\n",
    '{"type":"FeatureCollection"}',
    '[\n{"id":1,"data":{"video":"a.mp4"}}\n]\n',
    "source,start,end,label\na.mp4,1,2,dog\n",
    "path,labels\na.mp4,dog\n",
    "WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n",
]
KINDS = {name: form.kind for name, form in FORMATS.items()} | {"scores": SCORES}


@pytest.fixture(scope="module")
def moving(tmp_path_factory):
    return ffmpeg("-f lavfi -i testsrc2=s=160x120:r=10:d=4 -preset ultrafast", tmp_path_factory.mktemp("m") / "m.mp4")


@pytest.fixture
def run(moving, tmp_path):
    for name in "abc":
        shutil.copy(moving, tmp_path / f"{name}.mp4")
    return lambda words: cli(*words.split(), "--concepts", "motion", cwd=tmp_path)


def test_each_kind_replaces_only_its_own(moving, tmp_path):
    records = log_of(moving, [("dog", 1.0, 3.0)], 4.0)
    records.insert(1, Leave(track=1, concept="dog", time=1.0, stayed=0.0, path=[[1.0, 0.1, 0.1, 0.5, 0.5]]))
    scores = Scores(source='a,"b".mp4', start=0.0, end=2.0, scores={"dog": 1e-07})
    feed(ScoresCsv(table := io.StringIO(), ["dog", "car"]), [scores])
    written = {name: exported(name, records) for name in INSTALLED_FORMATS} | {"scores": table.getvalue()}
    path = tmp_path / "output"
    for writer, text in [*written.items(), *enumerate([*FOREIGN, exported("jsonl", [header("porch", live=True)])])]:
        path.write_text(text)
        assert [name for name, kind in KINDS.items() if may_replace(path, kind)] == [writer] * (writer in KINDS)
        assert all(may_replace(path, kind, force=True) for kind in KINDS.values())


@pytest.mark.parametrize(
    ("words", "victim"),
    [
        ("annotate --overlay a.mp4 b.mp4", "a.mp4"),
        ("annotate a.mp4 -o notes.txt", "notes.txt"),
        ("annotate a.mp4 --scores labels.csv", "labels.csv"),
        ("report a.mp4 -o index.html", "index.html"),
    ],
)
def test_a_file_of_the_user_s_is_replaced_only_by_force(words, victim, run, tmp_path):
    if not (path := tmp_path / victim).exists():
        path.write_text("path,labels\na.mp4,dog\n")
    path.chmod(0o640)
    before = path.read_bytes()
    result = run(words)
    assert result.returncode == 2 and "--force" in result.stderr and path.read_bytes() == before
    assert run(f"{words} --force").returncode == 0 and path.read_bytes() != before
    assert run(words).returncode == 0 and stat.S_IMODE(path.stat().st_mode) == 0o640


def test_train_replaces_only_a_model(tmp_path):
    for concept, sound in {"hum": "sine=200", "none": "anoisesrc=seed=1"}.items():
        (tmp_path / "in" / concept).mkdir(parents=True)
        for seconds in 3, 4:
            ffmpeg(f"-f lavfi -i {sound} -t {seconds}", tmp_path / f"in/{concept}/{seconds}.wav")
    (output := tmp_path / "notes.txt").write_text("precious")
    with pytest.raises(streamer.UsageError, match="--force"):
        streamer.train(tmp_path / "in", output, views="spectrogram")
    assert output.read_text() == "precious"
    streamer.train(tmp_path / "in", output, views="spectrogram", force=True)
    save_model(motion_model(), output)
    assert "hum" in streamer.train(tmp_path / "in", output, views="spectrogram").concepts


def test_a_rerun_that_reads_less_keeps_the_good_log(run, tmp_path):
    (tmp_path / "c.mp4").write_text("never a video")
    words = "annotate a.mp4 b.mp4 c.mp4 -o all.jsonl --scores all.csv"
    assert run(words).returncode == run(f"{words} --pad 1").returncode == 1
    good = {name: (tmp_path / name).read_text() for name in ("all.jsonl", "all.csv")}
    assert parse_log(good["all.jsonl"])[0]["settings"]["pad"] == 1
    (tmp_path / "b.mp4").unlink()
    assert run(words).returncode == 1
    assert good == {name: (tmp_path / name).read_text() for name in good}
    assert len(of_type(parse_log((tmp_path / "incomplete-all.jsonl").read_text()), "summary")) == 1


@pytest.mark.parametrize("output", ["-o cut.aaf", "-o cut.FCPXML", "-o cut.ass", "--scores cut.xlsx"])
def test_a_format_that_is_not_written_is_refused(output, run, tmp_path):
    result = run(f"annotate a.mp4 {output}")
    assert result.returncode == 2 and "cut." in result.stderr and not list(tmp_path.glob("cut*"))


@pytest.mark.parametrize("output", ["--scores made.csv", "--overlay made.mp4"])
def test_a_folder_is_refused_where_a_file_is_needed(output, run, tmp_path):
    (tmp_path / output.split()[1]).mkdir()
    result = run(f"annotate a.mp4 {output}")
    assert result.returncode == 2 and "is a folder" in result.stderr


@pytest.mark.parametrize("output", ["cut.ndjson", "cut", "cut.edl --format jsonl"])
def test_other_names_get_the_log(output, run, tmp_path):
    assert run(f"annotate a.mp4 -o {output}").returncode == 0
    assert parse_log((tmp_path / output.split()[0]).read_text())[-1]["complete"]


def test_a_replacement_is_private_until_it_takes_over_the_mode_owner_and_links(tmp_path):
    (path := tmp_path / "file").write_text("old")
    (link := tmp_path / "link").symlink_to(path)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    path.chmod(0o440)
    os.utime(path, (1, 1))
    before = path.stat()
    with replacing(link) as partial:
        partial.write_text("new")
        assert stat.S_IMODE(partial.stat().st_mode) == 0o600
    after = path.stat()
    assert link.is_symlink() and path.read_text() == "new" and after.st_mtime > 1
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)


def test_two_processes_lose_no_label(tmp_path):
    script = """if True:
        import pathlib, sys
        from streamer.web.live.labels_file import Label, LabelsFile, SavedLabel
        print(flush=True), input()
        for n in range(50):
            with LabelsFile(pathlib.Path(sys.argv[1])).editing() as sheet:
                sheet.add(SavedLabel(pathlib.Path("a.mp4"), Label(sys.argv[2], n, n + 1, True)))
                sheet.save()
    """
    (labels := tmp_path / "labels.csv").touch(0o600)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", script, labels, name], **pipes) for name in ("cat", "dog")]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    for writer in writers:
        writer.communicate()
    assert len(LabelsFile(labels).read()) == 100 and stat.S_IMODE(labels.stat().st_mode) == 0o600
