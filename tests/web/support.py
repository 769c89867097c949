"""Records to show, a server to show them, and actions on the page."""

import contextlib
import http.client
import json
import re
import subprocess
from urllib.parse import urlsplit

import av

from streamer.events.records import Event, Header, Scores, Summary, to_dict
from streamer.outputs.log import to_json
from streamer.web.report.logs import read_recordings
from streamer.web.report.report import write_report
from tests.support import STREAMER

MARKUP = "</script><img src=x onerror=\"document.title='run'\"> & \"quoted\", 'too'"
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
# Its brightness tells the time: 10 levels a second.
RAMP = "-f lavfi -i color=s=64x48:r=10:d=20,format=yuv420p,geq=lum=16+10*T:cb=128:cr=128"


def pixels(still):
    return av.CodecContext.create("mjpeg", "r").decode(av.Packet(still))[0].to_ndarray(format="rgb24")


def time_shown(still):
    return pixels(still).mean() * 219 / 255 / 10


def header(source, *, live=False, **more):
    settings = {"pad": 3, "gap": 3, "thresholds": {"cat": 0.5, "dog": 0.5, "car": 0.5}}
    fields = {"run": "A", "models": [{"name": "pets"}], "picture": True, "settings": settings}
    return Header(source=source, live=live, **fields | more)


def event(source, concept, first, last, score=0.9, **more):
    times = {"start": max(first - 1, 0), "end": last + 1, "detected": [first, last], "peak": first + 0.5}
    return Event(source=source, concept=concept, score=score, views={"sound": score}, **times | more)


def summary(source, seconds):
    return Summary(source=source, seconds=seconds, complete=True)


def scores(source, second, **by_concept):
    return Scores(source=source, start=second, end=second + 1, scores=by_concept)


def write_log(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(to_json(to_dict(record)) + "\n" for record in records))
    return path


def report_of(folder, records, **options):
    return write_report(read_recordings(write_log(folder / "log.jsonl", records)), folder / "report.html", **options)


@contextlib.contextmanager
def streamer_serve(*arguments, status=0, **options):
    """Run `streamer serve` on a free port, and give its address. It must then end cleanly on SIGTERM."""
    command = [*STREAMER, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            said = ""
            while not (found := re.search(r"serving on (http://\S+/)", said)):
                said += (line := process.stderr.readline())
                assert line, said
            yield found[1]
            process.terminate()
            said += process.communicate(timeout=60)[1]
            assert process.returncode == status and "Traceback" not in said, said
        finally:
            process.kill()


def connect(address):
    return http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)


def request(address, path, *, method="GET", body=None, headers=()):
    """The response, with its whole `.content`."""
    with contextlib.closing(connect(address)) as connection:
        sent = {} if body is None else {"Content-Type": "application/json"}
        payload = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, path, payload, sent | dict(headers))
        response = connection.getresponse()
        response.content = response.read()
        return response


def get_json(address, path):
    return json.loads(request(address, path).content)


def row(page, concept):
    return page.locator(".moment").filter(has=page.get_by_title(concept, exact=True))


def expect_time(page, seconds):
    page.wait_for_function(f"() => Math.abs(document.querySelector('video').currentTime - {seconds}) < 0.1")


def point(page, share, lane=0):
    box = page.locator("canvas").nth(lane).bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def drag(page, first, last):
    """Across the top lane, between two shares of its width."""
    page.mouse.move(*point(page, first))
    page.mouse.down()
    page.mouse.move(*point(page, last), steps=3)
    page.mouse.up()


def name_span(page, concept):
    page.get_by_label("Concept", exact=True).fill(concept)
    page.keyboard.press("Enter")


def download_labels(page, path):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download labels").click()
    download.value.save_as(path)
    return path


def said_by(rows):
    """What rows of labels say, as (present, absent, start, end)."""
    assert not any(row.complete for row in rows)
    return [(";".join(row.present), ";".join(row.absent), row.start, row.end) for row in rows]
