"""Mark, press Train, and see a running camera change its mind, and change it back."""

import shlex

import pytest
from playwright.sync_api import expect

from streamer.config.settings import Settings
from streamer.model.file import load_model
from streamer.training.labels import Row
from streamer.training.table import LabelsError
from streamer.web.live.retraining import NO_MODEL, retrain
from tests.support import ffmpeg, of_type, parse_log, photo
from tests.web.support import get_json, row, streamer_serve
from tools.cameras import CAMERA_CODECS, MockCamera


def test_a_wrong_event_is_unlearnt_by_the_running_camera_with_a_way_back(general, tmp_path, open_page):
    clip = ffmpeg(f"-loop 1 -t 4 -i '{photo('flower')}' -s 240x160 -r 10 -g 10 {CAMERA_CODECS}", tmp_path / "a.mkv")
    labels = tmp_path / "my labels/labels.csv"
    options = "--concepts", "flower", "--pad", 0, "--gap", 0, "--labels", labels, "-o", "log.jsonl"
    with MockCamera(clip) as camera, streamer_serve(camera.url, *options, cwd=tmp_path) as address:
        page = open_page(f"{address}#0")
        page.set_default_timeout(180_000)
        row(page, "flower").get_by_label("Wrong").click()
        page.get_by_role("button", name="Labels 1").click()
        command = shlex.split(page.locator(".panel .command").inner_text())
        assert command == ["streamer", "train", str(labels), "--base", "general", "-o", "mine.model"]
        page.get_by_role("button", name="Events").click()

        kept = labels.read_bytes()
        labels.write_bytes(kept + b"gone.mp4,,flower,*,0,1\n")
        page.get_by_role("button", name="Train", exact=True).click()
        panel = page.get_by_label("Training")
        expect(panel).to_contain_text("no such file")
        labels.write_bytes(kept)
        page.get_by_role("button", name="Train", exact=True).click()
        panel.get_by_text("The camera uses the model of round 1").wait_for()
        expect(panel).to_contain_text("1 of 1 mark right, 0 before")
        expect(panel.locator("td + td")).to_contain_text(["found", "not found"])
        expect(page.locator(".title .facts")).to_contain_text("model taught-")
        expect(row(page, "flower")).not_to_contain_text("now")

        panel.get_by_role("button", name="Go back to the original").click()
        expect(row(page, "flower").first).to_contain_text("now")
        expect(panel.get_by_role("button", name="Use round 1")).to_be_visible()
        (model,) = get_json(address, "/training")["rounds"][0]["models"]

    log = parse_log((tmp_path / "log.jsonl").read_text())
    names = [header["models"][0]["name"] for header in of_type(log, "source")]
    assert names == ["general", load_model(model).name, "general"]
    assert [event["id"] for event in of_type(log, "end")] == [1, 2] and not of_type(log, "gap")


def test_each_model_learns_the_concepts_that_it_answers_for(monkeypatch, tmp_path):
    class Trained:
        def __init__(self, rows, path, *, base, **_):
            self.about = {"concepts": {name: {"base": base} for one in rows for name in (*one.present, *one.absent)}}
            path.write_text(base or "new")

    known = {"general": ["dog", "cat"], "mine": ["cat"]}
    monkeypatch.setattr("streamer.web.live.retraining.load_model", lambda name: type("", (), {"concepts": known[name]}))
    monkeypatch.setattr("streamer.web.live.retraining.NICENESS", 0)
    monkeypatch.setattr("streamer.training.training.train", Trained)
    rows = [Row(tmp_path, absent=frozenset({"dog", "cat"})), Row(tmp_path, present={"gate": None, "help": None})]
    arguments = [("general", "mine")], {"help"}, tmp_path / "new.model", Settings()
    result = retrain(rows, *arguments)
    bases = {name: note["base"] for name, note in result.notes.items()}
    assert bases == {"dog": "general", "cat": "mine", "gate": "mine"} and result.new_concepts == ["gate"]
    assert {base: path.read_text() for base, path in result.files.items()} == {"general": "general", "mine": "mine"}
    assert retrain(rows, [(NO_MODEL,)], *arguments[1:]).notes["gate"]["base"] is None
    with pytest.raises(LabelsError, match="no label corrects"):
        retrain([Row(tmp_path, absent=frozenset({"help"}))], *arguments)
