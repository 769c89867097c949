"""Imports follow the layers of docs/architecture.md."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "streamer"
# Each may import from its own line and from those above it.
LAYERS = [
    {"admission", "arrays", "blas", "errors", "files", "kernels", "names", "paths", "serialization", "workers"},
    {"events", "config"},
    {"media"},
    {"sources"},
    {"networks"},
    {"views", "speech"},
    {"model", "objects", "phrases"},
    {"analyzers"},
    {"pipeline"},
    {"storage", "training"},
    {"outputs"},
    {"runner"},
    {"web", "indexing"},
    {"api", "annotator", "conversion", "dataframes", "library"},
    {"cli", "__init__", "__main__"},
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}
HOMES = {
    "av": {"media", "sources"},
    "click": {"cli"},
    "numba": {"kernels"},
    "pyaudio": {"sources"},
    "sklearn": {"training"},
    "vosk": {"speech"},
}
MODULES = sorted(PACKAGE.rglob("*.py"))


def imports(source):
    """Also those in functions and under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def violations(part, source):
    level = LEVELS[part]
    for name in imports(source):
        top, _, rest = name.partition(".")
        imported = LEVELS.get(rest.partition(".")[0], LEVELS["__init__"])
        if part not in HOMES.get(top, {part}) or (top == "streamer" and imported > level):
            yield name


def test_imports_follow_the_architecture():
    found = {
        (str(path.relative_to(PACKAGE)), name)
        for path in MODULES
        for name in violations(path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path.read_text("utf-8"))
    }
    assert len(MODULES) > 50 and not found


@pytest.mark.parametrize(
    "source",
    [
        "import av",
        "def f():\n import streamer.cli",
        "from streamer import runner",
        "from streamer import annotate",
        "if TYPE_CHECKING:\n from streamer.model.model import Model",
    ],
)
def test_a_wrong_import_is_noticed(source):
    assert list(violations("views", source))
