"""Finds cuts, fades and dissolves in consecutive small frames."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamer.arrays import Array

# Levels are of 255, and lengths in seconds. All were chosen on the development montage of tools/bench/shots.py.
LEAST_CHANGE, CHANGE_OVER_NEIGHBOURS, NEIGHBOURHOOD = 3.0, 1.5, 0.35
LONGEST_FLASH, RETURNED = 0.2, 0.5
# A mismatch is about 0.75 between unrelated pictures.
LEAST_MISMATCH, PLAIN_MISMATCH, UNRELATED, MISMATCH_OVER_NEIGHBOURS = 0.1, 0.3, 0.5, 3.0
BLOCK, SEARCH = (6, 8), 4
SLIDES = 1.1  # frames a second
BLANK, NEARLY_BLANK = 3.0, 0.15
LONGEST_FADE, LONGEST_BLANK = 2.5, 2.0
HALF_DISSOLVES = (0.1, 0.17, 0.27, 0.4, 0.6, 0.85, 1.2)
MOST_BEND, MOST_DETAIL, DISSOLVE_MISMATCH, LEAST_APART = 0.28, 0.8, 0.35, 15.0
LUMA = np.array([0.3, 0.6, 0.1], np.float32)
CONTEXT = LONGEST_FADE + LONGEST_BLANK + 0.5
"""A transition depends on no frame that is further from its middle than this."""


class Transition(NamedTuple):
    first: int
    after: int
    """Its first frame, and the first after it. They are the same for a cut."""
    kind: Literal["cut", "fade", "dissolve"]
    middle: int
    """The first frame of the new shot."""


class Measures(NamedTuple):
    """Of a run of frames, with a row for each."""

    pixels: Array
    coarse: Array
    """A quarter as wide and high, flat, in float32. Motion changes it less."""
    change: Array
    """The mean difference from the frame before."""
    contrast: Array
    detail: Array
    """The mean square difference between neighbouring pixels."""


def measure(pixels: Array, previous: Array) -> Measures:
    """`pixels` are uint8 (frames, rows, columns, 3), and `previous` is the frame before them."""
    count, rows, _, _ = pixels.shape
    values = pixels.astype(np.float32)
    steps = np.diff(values, axis=0, prepend=previous[None].astype(np.float32))
    bands = values.reshape(count, rows // 4, 4, -1).sum(axis=2).reshape(count, -1, 4, 3)
    coarse = (bands[:, :, 0] + bands[:, :, 1] + bands[:, :, 2] + bands[:, :, 3]).reshape(count, -1) / 16
    luma = values @ LUMA
    detail = sum(np.square(np.diff(luma, axis=axis)).mean(axis=(1, 2)) for axis in (1, 2))
    return Measures(pixels, coarse, np.abs(steps).mean(axis=(1, 2, 3)), luma.std(axis=(1, 2)), np.asarray(detail))


def find_transitions(frames: Measures, rate: float, among: range) -> list[Transition]:
    """Those whose middle is `among` the frames, in order."""
    fades = list(_fades(frames, rate))
    near = range(max(among.start - round(2 * rate), 1), min(among.stop + round(2 * rate), len(frames.change)))
    cuts = [one for one in _cuts(frames, rate, near) if not _meets(one, fades)]
    found = fades + cuts + _dissolves(frames, rate, near, fades + cuts)
    return sorted((one for one in found if one.middle in among), key=lambda one: one.middle)


def mismatch(first: Array, second: Array) -> float:
    """How unlike two frames still are once brightness and the motion of each block are allowed for."""
    one, other = ((frame - frame.mean(dtype=np.float32)) / np.float32(max(frame.std(), 8)) for frame in (first, second))
    rows, columns, _ = one.shape
    padded = np.pad(other, ((SEARCH, SEARCH), (SEARCH, SEARCH), (0, 0)), mode="edge").reshape(rows + 2 * SEARCH, -1)
    shifted = sliding_window_view(padded, (rows, columns * 3))[:, ::3]
    errors = np.abs(shifted - one.reshape(rows, -1)).reshape(-1, BLOCK[0], columns * 3).sum(axis=1)
    blocks = errors.reshape((2 * SEARCH + 1) ** 2, -1, BLOCK[1] * 3).sum(axis=2)
    return float(blocks.min(axis=0).sum() / one.size)


def _cuts(frames: Measures, rate: float, among: range) -> Iterator[Transition]:
    """A cut changes more than the frames around it do, and in a way that neither motion nor light explains."""
    change, reach = frames.change, max(round(NEIGHBOURHOOD * rate), 2)
    around = np.delete(sliding_window_view(np.pad(change, reach), 2 * reach + 1), reach, axis=1)
    stands_out = change > CHANGE_OVER_NEIGHBOURS * around.max(axis=1)
    # Beside other cuts, or among slides, only a plainly unrelated picture counts.
    among_cuts = (change > CHANGE_OVER_NEIGHBOURS * np.sort(around, axis=1)[:, 3 * reach // 2]) | (rate <= SLIDES)
    found: list[int] = []
    for at in map(int, np.flatnonzero((stands_out | among_cuts) & (change > LEAST_CHANGE))):
        if at not in among or _is_flash(frames, at, round(LONGEST_FLASH * rate)):
            continue
        unlike, enough = _mismatch_at(frames, at), UNRELATED
        if stands_out[at] and unlike > LEAST_MISMATCH:
            busiest = int(around[at].argmax())
            other = at - reach + busiest + (busiest >= reach)
            usual = _mismatch_at(frames, other) if 0 < other < len(change) else 0.0
            enough = min(MISMATCH_OVER_NEIGHBOURS * usual, max(PLAIN_MISMATCH, CHANGE_OVER_NEIGHBOURS * usual))
        if unlike > enough:
            # Deinterlacing and changes of rate leave a frame that is of both shots.
            blended = found and at - found[-1] == 1 and rate > 10
            found.append(max(found.pop(), at, key=change.__getitem__) if blended else at)
    return (Transition(at, at, "cut", at) for at in found)


def _mismatch_at(frames: Measures, at: int) -> float:
    if max(frames.contrast[at - 1 : at + 1]) < BLANK:  # plain colours have nothing to match
        return float(frames.change[at]) / 64
    return mismatch(frames.pixels[at - 1], frames.pixels[at])


def _is_flash(frames: Measures, at: int, longest: int) -> bool:
    """Whether a picture from just before comes back just after."""
    before, after = frames.coarse[max(at - 1 - longest, 0) : at], frames.coarse[at : at + 1 + longest]
    apart = np.abs(before[:, None] - after).mean(axis=2)
    spans = np.add.outer(np.arange(len(before))[::-1], np.arange(len(after)))
    return bool(apart[spans <= longest].min() < RETURNED * apart[-1, 0])


def _fades(frames: Measures, rate: float) -> Iterator[Transition]:
    """Contrast falls to nothing, or rises from it, over several frames."""
    contrast, longest = frames.contrast, round(LONGEST_FADE * rate)
    reach = max(round(0.5 * rate), 2)
    sides = sliding_window_view(np.pad(contrast, reach), reach).max(axis=1)
    # A quick fade may have no frame that is quite blank.
    blank = contrast < np.maximum(BLANK, NEARLY_BLANK * np.minimum(sides[: len(contrast)], sides[reach + 1 :]))
    for first, after in np.flatnonzero(np.diff(blank, prepend=False, append=False)).reshape(-1, 2).tolist():
        blankest = first + np.flatnonzero(contrast[first:after] <= contrast[first:after].min() + 0.5)
        if after - first <= LONGEST_BLANK * rate:
            first, after = int(blankest[0]), int(blankest[-1]) + 1
        out = _rise(contrast[max(first - longest, 0) : first + 1][::-1], rate)
        into = _rise(contrast[after - 1 : after + longest], rate)
        if after - first > LONGEST_BLANK * rate:  # a shot of its own
            yield from [Transition(first - out, first, "fade", first)] * bool(out)
            yield from [Transition(after, after + into, "fade", after)] * bool(into)
        elif out or into:
            middle = (first + after) // 2 if out and into else after if out else first
            yield Transition(first - out, after + into, "fade", middle)


def _rise(contrast: Array, rate: float) -> int:
    """For how many frames after the first it rises steadily, before it has nearly reached its level."""
    stride, top = max(round(0.13 * rate), 1), 0  # some frames are repeats
    while top + 1 < len(contrast):
        ahead = contrast[top + 1 : top + 1 + stride]
        so_far = (contrast[top] - contrast[0]) / max(top, 1)
        if ahead.max() - contrast[top] <= 0.3 * so_far * len(ahead):
            break
        top += 1
    height = contrast[top] - contrast[0]
    if height < 3 * BLANK or np.diff(contrast[: top + 1]).max() > 0.75 * height:
        return 0
    return int(np.argmax(contrast[: top + 1] >= contrast[0] + 0.97 * height)) - 1


def _dissolves(frames: Measures, rate: float, among: range, others: list[Transition]) -> list[Transition]:
    """The middle frame is the mean of two unlike frames, and has less detail than either."""
    coarse, detail = frames.coarse, frames.detail
    candidates: list[tuple[float, int, int]] = []
    for half in {max(round(seconds * rate), 1) for seconds in HALF_DISSOLVES}:
        at = np.arange(max(among.start, half), min(among.stop, len(coarse) - half))
        at = at[detail[at] < MOST_DETAIL * np.sqrt(detail[at - half] * detail[at + half])]
        apart = np.linalg.norm(coarse[at - half] - coarse[at + half], axis=1)
        bend = np.linalg.norm(coarse[at] - (coarse[at - half] + coarse[at + half]) / 2, axis=1)
        fits = (bend < MOST_BEND * apart) & (apart > LEAST_APART * np.sqrt(coarse.shape[1]))
        quality = apart[fits] - 2 * bend[fits]
        candidates += zip(quality.tolist(), at[fits].tolist(), [half] * len(quality), strict=True)
    found: list[Transition] = []
    refused: list[Transition] = []
    for _, middle, half in sorted(candidates, reverse=True):
        one = Transition(middle - half + 1, middle + half, "dissolve", middle)
        if _meets(one, others + found) or any(abs(middle - other.middle) <= half / 2 for other in refused):
            continue
        unlike = mismatch(frames.pixels[middle - half], frames.pixels[middle + half]) > DISSOLVE_MISMATCH
        if unlike:
            fitted = _fitted(coarse, one)
            found.append(one if _meets(fitted, others + found) else fitted)
        else:
            refused.append(one)
    return found


def _fitted(coarse: Array, rough: Transition) -> Transition:
    """A dissolve lasts while the picture moves from the old towards the new at half its usual pace or more."""
    middle, reach = rough.middle, rough.after - rough.first
    low = max(middle - reach, 0)
    steps = np.diff(coarse[low : middle + reach + 1] @ (coarse[rough.after] - coarse[rough.first - 1]))
    gains = steps - steps[rough.first - 1 - low : rough.after - low].mean() / 2
    first = middle - int(np.cumsum(gains[: middle - low][::-1]).argmax())
    after = middle + 1 + int(np.cumsum(gains[middle - low :]).argmax())
    return Transition(first, after, "dissolve", (first + after) // 2)


def _meets(one: Transition, others: list[Transition]) -> bool:
    return any(one.first <= other.after and other.first <= one.after for other in others)
