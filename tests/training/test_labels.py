from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamer.training import table as table_module
from streamer.training.labels import Row, read_labels
from streamer.training.spans import merge, seconds_of
from streamer.training.table import LabelsError
from tests.training.made import table
from tools.data import ROOT

CLEAN = "path,labels,start,end\nsub/a.mp4,dog;smoke_alarm,1.5,83.5\nb.mp4,none,,\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("sub/a.mp4", "b.mp4"):
        (tmp_path / name).touch()
    return tmp_path


def read(folder, text):
    (folder / "x.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return [replace(row, where="") for row in read_labels(folder / "x.csv")]


def test_a_clean_file(folder):
    first, second = read(folder, CLEAN)
    assert (first.path, first.start, first.end) == (folder / "sub/a.mp4", 1.5, 83.5)
    assert first.present.keys() == {"dog", "smoke_alarm"}
    assert second.labelled and second.whole and not second.present
    assert first.group != second.group


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        'sep=;\nPath;Labels;Start;End\nsub\\a.mp4;"Dog; Smoke alarm";1,5;1:23,5\nb.mp4;NONE;;\n',
        "My labels,,,\n,,,\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace(",", " , "),
        'End (s),note,Label,path,start time,\n0:01:23.5,x,"dog, smoke alarm",sub/a.mp4,1.5 s,\n,,none,b.mp4\n',
        CLEAN.replace("b.mp4", "path,labels,start,end\nb.mp4"),
    ],
)
def test_files_as_people_save_them(folder, text):
    assert read(folder, text) == read(folder, CLEAN)


@pytest.mark.parametrize(
    ("cells", "concept", "sense", "truth"),
    [
        ("dog,,", "dog", "heard", True),
        ("dog,,", "cat", None, False),
        ("dog:seen,,", "dog", "seen", True),
        ("dog:seen,,", "dog", "heard", None),
        ("dog:seen,,", "dog", "said", True),
        ("dog:seen;dog:heard,,", "dog", "heard", True),
        ("dog,cat,", "cat", None, None),
        ("dog,*,", "cat", None, None),
        (",*,dog", "dog", None, False),
        (",*,dog", "cat", None, None),
        ("none,,", "cat", None, False),
        (",,", "cat", None, None),
    ],
)
def test_what_a_row_says(folder, cells, concept, sense, truth):
    [row] = read(folder, f"path,labels,unsure,absent\nb.mp4,{cells}")
    assert row.truth(concept, sense) is truth


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gone.mp4,dog", "no such file"),
        (",dog", "path is empty"),
        ("b.mp4,dog,soon", "not a time"),
        ("b.mp4,dog,-1", "not a time"),
        ("b.mp4,dog,5,2", "not after its start"),
        ('b.mp4,dog,"1,234"', "ambiguous"),
        ("b.mp4,dog:herd", "did you mean 'heard'"),
        ("b.mp4,dog;none", "'none' stands beside"),
        ("b.mp4,start", "reserved"),
        ("b.mp4,?", "no letter"),
        ("b.mp4,dog,1,2,dog", "both present and absent"),
        ("b.mp4,dog,1,5,2,5,", "more cells"),
        ("sub/a.mp4,dog,,,,test", "which it overlaps"),
    ],
)
def test_a_wrong_row_is_named(folder, line, message):
    header = "path,labels,start,end,absent" + ",split" * line.endswith("test")
    with pytest.raises(LabelsError, match=f"x.csv, row 4: .*{message}"):
        read(folder, f"{header}\nsub/a.mp4,dog\n\n{line}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,class\nb.mp4,dog", "no header row"),
        ("", "no header row"),
        ("path,labels\n", "no examples"),
        ("path,labels,Labels\nb.mp4,a,b", "two columns"),
        ('path,labels,text\nb.mp4,dog,"open\nb.mp4,cat,\n', "quote"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_wrong_file(folder, content, message):
    with pytest.raises(LabelsError, match=message):
        read(folder, content)


def test_a_misspelt_column_is_pointed_out(folder, caplog):
    read(folder, "path,labels,strat\nb.mp4,dog,3")
    assert "did you mean 'start'" in caplog.text


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_BYTES"])
def test_limits(folder, monkeypatch, limit):
    monkeypatch.setattr(table_module, limit, 1)
    with pytest.raises(LabelsError, match="limit"):
        read(folder, CLEAN)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.integers(0, len(CLEAN)), st.integers(0, 6), st.binary(max_size=4) | st.text('",;:\n\0*e9', max_size=5))
def test_damage_gives_rows_or_a_message(folder, place, cut, junk):
    junk = junk if isinstance(junk, bytes) else junk.encode()
    try:
        rows = read(folder, CLEAN.encode()[:place] + junk + CLEAN.encode()[place + cut :])
    except LabelsError as error:
        assert "x.csv" in str(error) and "\n" not in str(error)
    else:
        assert all(row.path.is_file() and row.start >= 0 for row in rows)


def test_a_folder_per_concept(tmp_path):
    for name in ("Smoke alarm/a.wav", "Smoke alarm/deep/b.JPG", "Smoke alarm/._a.wav", "none/c.mp4", "none/notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "unlabelled").mkdir()
    (tmp_path / "unlabelled/d.mp4").touch()
    (tmp_path / "e.mp4").touch()
    truths = {row.path.name: row.truth("smoke_alarm") for row in read_labels(tmp_path)}
    assert truths == {"a.wav": True, "b.JPG": True, "c.mp4": False, "d.mp4": None, "e.mp4": None}
    table(tmp_path / "labels.csv", "path,labels", "e.mp4,cat")
    assert [row.present for row in read_labels(tmp_path)] == [{"cat": None}]


@pytest.mark.parametrize(
    ("start", "end", "seconds"),
    [(0, None, range(10)), (2, 5, range(2, 5)), (2.6, 4.4, range(3, 4)), (2.6, 2.9, range(2, 3))],
)
def test_the_seconds_of_a_span(tmp_path, start, end, seconds):
    assert seconds_of(Row(tmp_path, start=start, end=end), 10) == seconds


def test_overlapping_rows_add_up_and_a_later_correction_wins(folder):
    rows = read(folder, "path,labels,unsure,absent\nb.mp4,dog;cat\nb.mp4,car\nb.mp4,,*,cat")
    assert [merge(rows).truth(name) for name in ("dog", "car", "cat", "kids")] == [True, True, False, False]


def test_the_example_in_the_docs(tmp_path):
    example = (ROOT / "docs/teaching.md").read_text(encoding="utf-8").split("```csv\n")[1].split("```")[0]
    for name in ("yard", "walk", "night", "later"):
        (tmp_path / f"{name}.mp4").touch()
    rows = read(tmp_path, example)
    assert [row.truth("dog") for row in rows] == [True, False, True, False, None]
    assert [row.truth("car") for row in rows] == [False, False, None, None, None]


def test_a_file_may_be_split_by_time_but_a_named_group_may_not(folder):
    header = "path,labels,start,end,split,fold,group\n"
    first, second = read(folder, header + "b.mp4,dog,0,5,train,1\nb.mp4,dog,5,9,test,2")
    assert first.group != second.group
    with pytest.raises(LabelsError, match=r"row 4: .*row 2, which it overlaps"):
        read(folder, header + "b.mp4,dog,0,9,train\nb.mp4,dog,1,2,train\nb.mp4,dog,5,7,test")
    with pytest.raises(LabelsError, match="same group"):
        read(folder, header + "b.mp4,dog,0,5,train,,yard\nb.mp4,dog,5,9,test,,yard")
