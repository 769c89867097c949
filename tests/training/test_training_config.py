import inspect
import subprocess
import sys

import pytest

import streamer
from streamer.config.training import CHOICES, TrainingConfig


def test_train_has_each_field_as_a_keyword_with_the_same_default():
    parameters = inspect.signature(streamer.train).parameters
    assert TrainingConfig(**{name: parameters[name].default for name in TrainingConfig.fields()}) == TrainingConfig()
    assert all(f'"{choice}"' in streamer.train.__doc__ for choices in CHOICES.values() for choice in choices)


def test_evaluate_has_the_defaults_of_annotate():
    parameters = inspect.signature(streamer.evaluate).parameters
    shared = parameters.keys() - {"labels", "cluster"}
    assert streamer.Settings(**{name: parameters[name].default for name in shared}) == streamer.Settings()


@pytest.mark.parametrize("function", [streamer.train, streamer.evaluate])
def test_every_keyword_is_documented_and_a_mistyped_one_gets_a_suggestion(function):
    assert all(
        f"{name}:" in function.__doc__ or f"{name}," in function.__doc__
        for name in inspect.signature(function).parameters
    )
    with pytest.raises(streamer.UsageError, match="did you mean 'offline'"):
        function("labels.csv", ofline=True)


def test_the_declaration_imports_nothing_heavy():
    code = "import sys, streamer.config.training; print({'numpy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
