"""The command line: a thin module per command, each loaded only when it is called."""

import contextlib
import importlib
import logging
import os
import sys
from typing import Any

import click

from streamer.config.credentials import load_credentials
from streamer.config.stream_keys import redact_given
from streamer.errors import StreamerError, UsageError, unknown

COMMANDS = (
    "demo",
    "annotate",
    "convert",
    "report",
    "serve",
    "index",
    "search",
    "star",
    "train",
    "evaluate",
    "models",
    "devices",
)
EXIT_TIMEOUT = 0.25


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().__call__(*args, **kwargs)
        except SystemExit as leaving:
            if "streamer.media.threads" in sys.modules:
                _end_threads(leaving.code)
            raise

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "numpy" not in sys.modules:  # it is read once, on import; see streamer.blas
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"streamer.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and (os.path.exists(args[0]) or "://" in args[0]):
            raise UsageError(f"name a command first, as in: streamer annotate {args[0]}")
        if args[0] not in COMMANDS and not args[0].startswith("-"):
            raise UsageError(unknown("command", args[0], COMMANDS))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (StreamerError, OSError) as error:
            click.echo(_redact(f"streamer: {_describe(error)}"), err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except click.UsageError as error:
            raise click.UsageError(_redact(error.format_message()), error.ctx) from None


def _end_threads(status: object) -> None:
    """The outputs are closed, so a thread that cannot be interrupted is not waited for. Python must not finalise."""
    from streamer.media.threads import end_all

    if not end_all(EXIT_TIMEOUT):
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        os._exit(status if isinstance(status, int) else int(status is not None))


def _redact(message: str) -> str:
    return redact_given(message, sys.argv[1:])


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


class _AboveProgress(logging.Handler):
    """Prints messages on stderr without tearing a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        with contextlib.suppress(OSError):
            tqdm.write(_redact(f"streamer: {record.getMessage()}"), file=sys.stderr)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="streamer-annotator")
def main() -> None:
    """Say what is in a video, a sound file or a camera's stream, and when."""
    # Decoding threads need the GIL for a moment per packet, and by default would wait 5 ms for it.
    sys.setswitchinterval(0.0002)
    logger = logging.getLogger("streamer")
    logger.handlers = [_AboveProgress()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
    load_credentials()
