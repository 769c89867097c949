"""Imports follow the layers of docs/architecture.md."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "streamer"
# Each may import from its own line and from those above it.
LAYERS = [
    {"blas", "errors", "files", "kernels", "names", "parts", "redaction", "schema", "workers"},
    {"media"},
    {"networks"},
    {"views", "speech"},
    {"model"},
    {"events"},
    {"settings", "training_config", "sources", "plan", "analysis", "pipeline", "annotator"},
    {"batch", "live"},
    {"run", "api"},
    {"learn"},
    {"outputs"},
    {"cli", "__init__", "__main__"},
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}
HOMES = {"av": "media", "pyaudio": "media", "sklearn": "learn", "numba": "kernels", "click": "cli", "vosk": "speech"}
MODULES = sorted(PACKAGE.rglob("*.py"))


def imports(node):
    """The modules that are imported at run time, at any depth."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def violations(part, source):
    for name in imports(ast.parse(source)):
        top, _, rest = name.partition(".")
        if HOMES.get(top, part) != part or (top == "streamer" and LEVELS[rest.partition(".")[0]] > LEVELS[part]):
            yield name


def test_imports_follow_the_architecture():
    found = {
        (str(path.relative_to(PACKAGE)), name)
        for path in MODULES
        for name in violations(path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path.read_text("utf-8"))
    }
    assert len(MODULES) > 50 and not found


@pytest.mark.parametrize("source", ["import av", "def f():\n import streamer.cli", "from streamer import run"])
def test_a_wrong_import_is_noticed(source):
    assert list(violations("views", source))
