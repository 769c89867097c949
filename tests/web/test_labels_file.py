import pytest

from streamer.training.labels import read_labels
from streamer.training.table import LabelsError
from streamer.web.live.labels_file import Label, LabelsFile, SavedLabel

WRONG_DOG = Label("dog", 1.125, 4.0, present=False)


def edit(path, add=(), remove=()):
    with LabelsFile(path).editing() as sheet:
        for saved in add:
            sheet.add(saved)
        sheet.remove(remove)
        sheet.save()


@pytest.mark.parametrize(
    "saved",
    [
        "path,labels,start,end,notes\na.mp4,cat,0.5,2,mine\n",
        "\ufeffMy labels;;;;\r\n\r\nNotes; Path ;LABELS;Start;End\r\nmine;a.mp4;cat;0,5;2\r\n;;;;\r\n",
        'label\tpath\tstart\tend\tnotes\ncat\ta.mp4\t0:00.5\t2\t"mine,\nall mine"',
    ],
)
def test_rows_join_a_file_as_the_user_saved_it_and_leave_it_again(tmp_path, saved):
    video, labels = tmp_path / "a.mp4", tmp_path / "labels.csv"
    video.touch()
    labels.write_bytes(saved.encode())
    edit(labels, add=[SavedLabel(video, WRONG_DOG)])
    theirs, ours = read_labels(labels)
    assert (theirs.truth("cat"), theirs.truth("car"), theirs.start) == (True, False, 0.5)
    assert (ours.path, ours.truth("dog"), ours.truth("cat"), ours.start, ours.end) == (video, False, None, 1.125, 4)
    assert LabelsFile(labels).read() == [SavedLabel(video, Label("cat", 0.5, 2, True)), SavedLabel(video, WRONG_DOG)]

    edit(labels, remove=[SavedLabel(video, WRONG_DOG)])
    assert read_labels(labels) == [theirs] and "mine" in labels.read_text()


@pytest.mark.parametrize("name", ["=1+1.mp4", " a.mp4", '"a", b;.mp4', "~.mp4", "é大.mp4"])
def test_any_file_name_stays_a_path(tmp_path, name):
    (tmp_path / name).touch()
    edit(tmp_path / "labels.csv", add=[SavedLabel(tmp_path / name, WRONG_DOG)])
    assert read_labels(tmp_path / "labels.csv")[0].path == tmp_path / name
    assert not (tmp_path / "labels.csv").read_text().splitlines()[1].startswith("=")


def test_one_concept_leaves_a_row_that_names_several(tmp_path):
    (tmp_path / "a.mp4").touch()
    (labels := tmp_path / "labels.csv").write_text("path,labels,absent,notes\na.mp4,Big Cat;dog:heard,car,mine\n")
    cat, _, car = LabelsFile(labels).read()
    assert cat.label == Label("big_cat", 0, None, True)
    edit(labels, remove=[cat, car])
    assert labels.read_text(encoding="utf-8-sig").splitlines()[1] == "a.mp4,dog:heard,,mine"


def test_a_file_that_holds_something_else_is_left_alone(tmp_path):
    (tmp_path / "sales.csv").write_text("month,total\n")
    with pytest.raises(LabelsError, match="no header row"):
        edit(tmp_path / "sales.csv", add=[SavedLabel(tmp_path / "a.mp4", WRONG_DOG)])
    assert (tmp_path / "sales.csv").read_text() == "month,total\n"
