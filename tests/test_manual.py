"""The manual's examples run, and its links lead somewhere."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import jsonschema
import pytest

from streamer.cli import main
from streamer.model.file import load_model
from tests.support import cli, ffmpeg, photo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*.md"))]


def blocks(page, language=r"\w*"):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [body for kind, body in found if re.fullmatch(language, kind)]


def commands(page):
    lines = "".join(blocks(page, "sh|")).replace("\\\n", " ").splitlines()
    found = (re.match(r"(?:uv run )?streamer (.*)", line) for line in lines)
    return [shlex.split(re.split(r" [|>] ", match[1])[0], comments=True) for match in found if match]


@pytest.fixture
def workplace(base_clip, general, tmp_path):
    for folder in ("videos", "photos"):
        (tmp_path / folder).mkdir()
    for name in ("holiday.mp4", "videos/day.mp4"):
        shutil.copy(base_clip, tmp_path / name)
    rows = ["path,labels"]
    for name in ("china", "flower"):
        for shift in range(3):
            ffmpeg(f"-i {photo(name)} -vf crop=500:400:{40 * shift}:0", tmp_path / f"photos/{name}{shift}.jpg")
            rows.append(f"photos/{name}{shift}.jpg,{name}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_their_options(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
    for name, *arguments in commands(page):
        command = main.get_command(None, name)
        command.make_parser(click.Context(command, **command.context_settings)).parse_args(arguments)


@pytest.mark.parametrize(("number", "printed"), list(enumerate([r"^flower \d", r"\d 0\.\d+\n.*summary", "summary"])))
def test_the_python_examples_run(number, printed, workplace):
    example = blocks(ROOT / "docs/python.md", "python")[number]
    result = subprocess.run([sys.executable, "-c", example], cwd=workplace, capture_output=True, text=True)
    assert result.returncode == 0 and re.search(printed, result.stdout), result.stderr


def test_the_examples_for_files_run(workplace):
    examples = [words for words in commands(ROOT / "docs/files.md") if "--cluster" not in words]
    assert [cli(*words, cwd=workplace).returncode for words in examples] == [0] * 4
    assert all((workplace / name).is_file() for name in ("holiday.jsonl", "holiday.csv", "logs/day.mp4.jsonl"))


def test_the_library_example_runs(workplace):
    (example,) = blocks(ROOT / "docs/library.md", "python")
    result = subprocess.run([sys.executable, "-c", example], cwd=workplace, capture_output=True, text=True)
    assert result.returncode == 0 and re.match(r"\S+day.mp4 [3-6].0 12", result.stdout), result.stdout + result.stderr


@pytest.mark.parametrize("page", ["log", "objects"])
def test_the_example_log_follows_the_schema(page):
    schema = json.loads((ROOT / "streamer/events/schema.json").read_text())
    (example,) = blocks(ROOT / f"docs/{page}.md", "json")
    for line in example.splitlines():
        jsonschema.validate(json.loads(line), schema)


def test_the_readme_lists_the_default_concepts():
    listed = re.search(r"default model knows (.*?)\.", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    assert re.findall(r"`(\w+)`", listed) == sorted(load_model("general").concepts)
