"""Makes a command's options from a schema of settings."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

import click

from streamer.config.schema import Schema

Command = TypeVar("Command", bound=Callable[..., Any])

library_option = click.option(
    "--library",
    required=True,
    metavar="FOLDER",
    envvar="STREAMER_LIBRARY",
    show_envvar=True,
    help="The library's folder.",
)


def options(
    schema: type[Schema], *, only: Collection[str] = (), without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """An option for each field. Values are passed on as they were typed, or as None, for the schema to check."""

    def decorate(command: Command) -> Command:
        for name, field in reversed(schema.fields().items()):
            if name in (only or [name]) and name not in without:
                default, about = schema.default(name), field.metadata
                shown = ",".join(default) if isinstance(default, tuple) else default
                command = click.option(
                    *filter(None, [about["short"], f"--{name.replace('_', '-')}"]),
                    is_flag=default is False or None,
                    multiple=isinstance(default, tuple | dict),
                    callback=lambda _, __, value: value or None,
                    metavar=about["metavar"] or schema.form(name).metavar,
                    envvar=about["envvar"],
                    help=about["help"] + (f"  [default: {shown}]" if shown else ""),
                )(command)
        return command

    return decorate
