import inspect
import subprocess
import sys

import pytest

import streamer
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings
from streamer.config.training import TrainingConfig

ANNOTATOR = streamer.Annotator.__init__
# For each function, the schemas that it has in full, those that it has a part of, and its other parameters.
FUNCTIONS = {
    streamer.annotate: ([Settings, OutputSettings], [], {"source"}),
    ANNOTATOR: ([], [Settings], {"self", "name", "sample_rate", "pictures", "scores"}),
    streamer.train: ([TrainingConfig], [Settings], {"labels", "output", "base", "force"}),
    streamer.evaluate: ([], [Settings], {"labels"}),
}
each_function = pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__qualname__)


@each_function
def test_keywords_are_the_schemas_fields_with_the_same_defaults(function):
    whole, partial, own = FUNCTIONS[function]
    defaults = {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}
    assert {name for schema in whole for name in schema.fields()} <= defaults.keys()
    assert defaults.keys() - {name for schema in whole + partial for name in schema.fields()} == own
    if "scores" in defaults:  # in Python, it is a flag as well as a path
        assert defaults.pop("scores") is False
    if function is streamer.evaluate:  # it takes one model, and no phrases in its place
        assert (defaults.pop("model"),) == Settings().models
    for schema in whole + partial:
        assert schema.select(defaults) == schema()


@each_function
def test_every_keyword_is_documented(function):
    whole, partial, own = FUNCTIONS[function]
    helps = {name: field.metadata["help"] for schema in partial + whole for name, field in schema.fields().items()}
    for name in inspect.signature(function).parameters.keys() - {"self"}:
        assert (f"`{name}" if name in own else f"{name}: {helps[name]}") in function.__doc__


def test_train_documents_its_choices():
    for name in ("classifier", "fusion", "weights", "cotraining"):
        (line,) = [line for line in streamer.train.__doc__.splitlines() if line.strip().startswith(f"{name}:")]
        assert all(choice in line for choice in TrainingConfig.form(name).metavar.split("|")), line


@each_function
def test_a_mistyped_keyword_gets_a_suggestion(function):
    with pytest.raises(streamer.UsageError, match="did you mean 'offline'"):
        function("anything", ofline=True)


def test_the_declaration_imports_nothing_heavy():
    code = "import sys, streamer.config.training; print({'numpy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
