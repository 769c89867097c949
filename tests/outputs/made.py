"""Records, and videos whose every frame tells its own time, for the tests of outputs."""

import contextlib
import io
import json
import subprocess
import threading
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np

from streamer.config.outputs import OutputSettings
from streamer.events.records import Enter, Event, EventStart, Header, Leave, Status, Summary, to_dict
from streamer.media.ring_buffer import PacketBatcher
from streamer.outputs.destinations import Destinations
from streamer.outputs.dispatcher import Dispatcher
from streamer.outputs.formats import FORMATS
from streamer.outputs.sink import Sink
from tests.support import ffmpeg, program

RUN = "01J9ZZZZZZZZZZZZZZZZZZZZZZ"
H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -g 75 -sc_threshold 0"
SLOWING = r"-vf select='lt(t\,2)+not(mod(n\,25))' -fps_mode vfr"
BEEP = 6.0
BOX = [0.4, 0.4, 0.6, 0.8]
SQUARE = [[0.1, 0.1], [0.9, 0.1], [0.9, 0.9], [0.1, 0.9]]
UPRIGHT = [[0.5, 0], [0.5, 1]]

INSTALLED_FORMATS = [name for name, form in FORMATS.items() if not form.timeline or find_spec("opentimelineio")]


def header(source, *, live=False, concepts=("dog", "car"), **more):
    settings = {"pad": 3, "gap": 3, "thresholds": dict.fromkeys(concepts, 0.5)}
    fields = {"run": RUN, "models": [{"name": "general"}], "settings": settings, "sound": True, "picture": True}
    return Header(source=str(source), live=live, **fields | more)


def tracking(source, *, live=False, objects=("person",), concepts=(), **places):
    record = header(source, live=live, concepts=concepts)
    record.settings |= {"objects": list(objects), **places}
    return record


def enter(source, track, time, zone=None, concept="person", **more):
    fields = {"box": BOX, "score": 0.9} | more
    return Enter(source=str(source), track=track, concept=concept, time=time, zone=zone, **fields)


def leave(source, track, since, time, zone=None, concept="person", **more):
    return Leave(source=str(source), track=track, concept=concept, time=time, zone=zone, stayed=time - since, **more)


def start(source, number, concept, time, **more):
    return EventStart(source=str(source), id=number, concept=concept, start=time, score=0.6, run=RUN, **more)


def end(source, number, concept, begins, ends):
    found = {"detected": [begins + 0.5, ends - 0.5], "peak": begins + 1, "score": 0.9, "views": {"sound": 0.8}}
    return Event(source=str(source), id=number, concept=concept, start=begins, end=ends, **found)


def status(source, **fields):
    return Status(source=source, **fields)


def summary(source, seconds, events=0):
    return Summary(source=str(source), seconds=seconds, analysed=seconds, complete=True, events=events)


def as_json(records, **more):
    return [to_dict(record) | more for record in records]


def log_of(source, events, seconds=12.0, **more):
    """The records for (concept, start, end) events, in the order in which a run gives them."""
    timed = [(event[1], start(source, number, *event[:2])) for number, event in enumerate(events, 1)]
    timed += [(event[2], end(source, number, *event)) for number, event in enumerate(events, 1)]
    ordered = [record for _, record in sorted(timed, key=lambda pair: pair[0])]
    return [header(source, **more), *ordered, summary(source, seconds, len(events))]


class Collector(Sink):
    def __init__(self, records):
        self.write = records.append


def feed(sink, records):
    with sink:
        for record in records:
            if type(record) in sink.takes:
                sink.write(record)


@contextlib.contextmanager
def dispatching(files=(), cameras=(), stop=None, **settings):
    """The outputs that `settings` ask for, for a job whose records the test sends. Also gives the cameras' buffers."""
    stop, files = stop or threading.Event(), [SimpleNamespace(name=str(path)) for path in files]
    job = SimpleNamespace(files=files, cameras=cameras, recordings={}, endless=bool(cameras))
    destinations = Destinations(job, OutputSettings(**settings))
    with Dispatcher(stop) as dispatcher:
        for sink in destinations.open(stop):
            dispatcher.add(sink)
        yield dispatcher, destinations.buffers


@contextlib.contextmanager
def connection(streams, send, source="porch"):
    """Gives a function that passes each packet to `send` in a record, as a camera's connection does."""
    batcher = PacketBatcher(streams)

    def flush(**options):
        for record in batcher.take(**options):
            record.source = source
            send(record)

    yield lambda packet: batcher.add(packet) or flush()
    flush(last=True)


def exported(form, records):
    stream = io.StringIO()
    feed(FORMATS[form].sink(stream), records)
    return stream.getvalue()


def ramp(path, options=f"{H264} -c:a aac"):
    """12 s whose brightness rises by 16 levels a second, with a beep from BEEP for half a second."""
    return ffmpeg(
        "-f lavfi -i \"color=s=16x12:r=25:d=12,geq=lum='32+16*T':cb=128:cr=128,scale=128:96,setsar=1\" "
        f"-f lavfi -i \"aevalsrc='0.5*sin(5000*t)*between(t,{BEEP},{BEEP + 0.5})':s=16000:d=12\" {options}",
        path,
    )


def played(path, options):
    result = subprocess.run(
        [program("ffmpeg"), "-v", "error", "-i", str(path), *options.split(), "-"], capture_output=True, check=True
    )
    assert not result.stderr, result.stderr
    return result.stdout


def ramp_times(path):
    """The source time that each frame of a copy of `ramp` shows, as FFmpeg plays it."""
    planes = played(path, "-an -vf crop=8:8:iw-8:ih-8,scale=out_range=tv,format=yuv420p -fps_mode vfr -f rawvideo")
    return (np.frombuffer(planes, np.uint8).reshape(-1, 96)[:, :64].mean(axis=1) - 32) / 16


def beep_time(path):
    samples = np.frombuffer(played(path, "-vn -af aresample=16000:async=1:first_pts=0 -ac 1 -f f32le"), np.float32)
    assert np.abs(samples).max() > 0.3
    return np.argmax(np.abs(samples) > 0.2) / 16000


def probe(path, entries):
    command = [program("ffprobe"), "-v", "error", "-of", "json", *entries.split(), str(path)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def duration(path):
    return float(probe(path, "-show_format")["format"]["duration"])
