"""What to make of a log, for the command line and Python alike."""

from dataclasses import dataclass
from typing import Annotated

from streamer.config.outputs import FORMAT_NAMES, OutputSettings
from streamer.config.schema import Flag, Names, Schema, Text, choice, setting
from streamer.errors import UsageError, unknown
from streamer.events.records import Event, EventStart, Kinds, ObjectEvent, Shot, Utterance

KINDS: dict[str, Kinds] = {
    "events": (EventStart, Event),
    "objects": (ObjectEvent,),
    "shots": (Shot,),
    "speech": (Utterance,),
}


@dataclass(frozen=True, kw_only=True)
class ConversionSettings(Schema):
    """Each field is the `streamer convert` option of the same name."""

    output: Text = setting(None, "The file to write; - for standard output.", "FILE", short="-o")
    format: Annotated[str, choice(*FORMAT_NAMES)] | None = setting(None, "By default, by the ending of the output.")
    only: Names = setting((), f"Keep only these of {', '.join(KINDS)}.", "A,B")
    source: Text = setting(None, "Keep only this source, named as in the log.", "NAME")
    run: Text = setting(None, "Keep only this run of a camera's log.", "ID")
    overlay: Text = setting(None, "Draw the events on a copy (.mp4).", "FILE")
    font: Text = setting(None, "For the overlay's labels.", "FILE")
    clips: Text = setting(None, "Save a clip of each event here.", "FOLDER")
    force: Flag = setting(False, "Replace a file that streamer did not write as this output.")

    def __post_init__(self) -> None:
        super().__post_init__()
        OutputSettings(overlay=self.overlay, font=self.font)
        for name in set(self.only) - KINDS.keys():
            raise UsageError(f"--only: {unknown('kind', name, KINDS)}")
