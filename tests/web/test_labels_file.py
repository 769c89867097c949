import pytest

from streamer.training.labels import read_labels
from streamer.training.table import LabelsError
from streamer.web.live.labels_file import Label, LabelsFile

WRONG_DOG = Label("dog", 1.125, 4.0, present=False)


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
    LabelsFile(labels).add(video, WRONG_DOG)
    theirs, ours = read_labels(labels)
    assert (theirs.truth("cat"), theirs.truth("car"), theirs.start) == (True, False, 0.5)
    assert (ours.path, ours.truth("dog"), ours.truth("cat"), ours.start, ours.end) == (video, False, None, 1.125, 4)
    assert LabelsFile(labels).read() == [(video, WRONG_DOG)]

    LabelsFile(labels).remove(video, WRONG_DOG)
    assert read_labels(labels) == [theirs] and "mine" in labels.read_text()


@pytest.mark.parametrize("name", ["=1+1.mp4", " a.mp4", '"a", b;.mp4', "~.mp4", "é大.mp4"])
def test_any_file_name_stays_a_path(tmp_path, name):
    (tmp_path / name).touch()
    LabelsFile(tmp_path / "labels.csv").add(tmp_path / name, WRONG_DOG)
    assert read_labels(tmp_path / "labels.csv")[0].path == tmp_path / name
    assert not (tmp_path / "labels.csv").read_text().splitlines()[1].startswith("=")


def test_a_file_that_holds_something_else_is_left_alone(tmp_path):
    (tmp_path / "sales.csv").write_text("month,total\n")
    with pytest.raises(LabelsError, match="no header row"):
        LabelsFile(tmp_path / "sales.csv").add(tmp_path / "a.mp4", WRONG_DOG)
    assert (tmp_path / "sales.csv").read_text() == "month,total\n"
