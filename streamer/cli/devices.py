"""streamer devices"""

import click

from streamer.errors import StreamerError


@click.command("devices")
def command() -> None:
    """List webcams and microphones, by the names that `annotate` takes."""
    from streamer.sources.live.microphone import list_microphones
    from streamer.sources.live.webcam import list_webcams, no_webcam

    webcams = [f"{f'webcam:{number}':<10} {one.description}" for number, one in enumerate(list_webcams())]
    click.echo("\n".join(webcams) or f"webcams: {no_webcam()}")
    try:
        microphones = [
            f"{f'mic:{number}':<10} {one.name}{' (default)' * one.default}"
            for number, one in enumerate(list_microphones())
        ]
        click.echo("\n".join(microphones) or "microphones: none was found")
    except StreamerError as error:
        click.echo(f"microphones: {error}")
