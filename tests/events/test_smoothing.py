from hypothesis import given
from hypothesis import strategies as st

from streamer.events.smoothing import RELEASE, Smoother
from streamer.model.windows import windows


def offline(rows, threshold, pad, gap):
    """The obvious way, with every score at hand: find detections, pad them, clip them, merge them."""
    detections, on = [], False
    for start, end, score in rows:
        was_on, on = on, score >= (threshold * RELEASE if on else threshold)
        if on and not was_on:
            detections.append([start, end, score])
        elif on:
            detections[-1][1:] = end, max(score, detections[-1][2])
    events = []
    for start, end, score in detections:
        start, end = max(start - pad, rows[0][0]), min(end + pad, rows[-1][1])
        if events and start - events[-1][1] < gap:
            events[-1][1:] = end, max(score, events[-1][2])
        else:
            events.append([start, end, score])
    return events


def streamed(rows, threshold, pad, gap):
    smoother = Smoother(threshold=threshold, pad=pad, gap=gap)
    changes = [smoother.push(*row, None) for row in rows] + [smoother.finish(rows[-1][1])]
    events = {id(event): event for event in changes if event}
    assert len(events) * 2 == len(list(filter(None, changes)))  # each is reported as it opens and as it closes
    return [[event.start, event.end, event.score] for event in events.values()]


quarters = st.integers(0, 20).map(lambda n: n / 4)


@given(st.lists(st.sampled_from([0, 0, 0, 0, 0.3, 0.45, 0.5, 0.7, 1]), min_size=1, max_size=80), quarters, quarters)
def test_streaming_equals_offline(scores, pad, gap):
    spans = [stands_for for _, stands_for in windows(len(scores) + 2)]
    rows = [(span.start, span.stop, score) for span, score in zip(spans, scores, strict=True)]
    assert streamed(rows, 0.5, pad, gap) == offline(rows, 0.5, pad, gap)


def test_an_event_is_reported_as_soon_as_it_is_certain():
    smoother = Smoother(threshold=0.5, pad=3, gap=3)
    reported = {}
    for middle in range(1, 40):
        if event := smoother.push(middle, middle + 1, float(12 <= middle < 18), None):
            reported[middle + 2] = (event.start, event.end)  # the window is complete a second after its middle one
    assert reported == {14: (9, None), 28: (9, 21)}
