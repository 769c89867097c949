"""How an object's box lies to the regions in which the picture changes."""

from collections.abc import Sequence

import numpy as np

from streamer.media.second import Region

TOUCHING, OWN = 0.3, 0.1  # shares of an area


def share_inside(box: Region, place: Region) -> float:
    width = min(box.right, place.right) - max(box.left, place.left)
    height = min(box.bottom, place.bottom) - max(box.top, place.top)
    return max(width, 0) * max(height, 0) / max((box.right - box.left) * (box.bottom - box.top), 1e-9)


def shared(one: Region, other: Region) -> float:
    """The share of the larger that the other covers."""
    return min(share_inside(one, other), share_inside(other, one))


def is_among(box: Region, regions: Sequence[Region]) -> bool:
    return any(max(share_inside(box, region), share_inside(region, box)) > TOUCHING for region in regions)


def has_own_change(box: Region, regions: Sequence[Region]) -> bool:
    """Whether a region is of about this box's place and size, and not a lorry's that takes it in."""
    return any(shared(box, region) > OWN for region in regions)


def nearest_in_reach(box: Region, regions: Sequence[Region]) -> int | None:
    """The nearest of the regions that are no further off than the box is large."""
    if not regions:
        return None
    edges, places = np.array(box), np.array(regions)
    gaps = np.maximum(places[:, :2] - edges[2:], edges[:2] - places[:, 2:]).clip(0).max(axis=1)
    in_reach = gaps <= (edges[2:] - edges[:2]).max()
    return int(np.where(in_reach, np.abs(places - edges).sum(axis=1), np.inf).argmin()) if in_reach.any() else None


def moved_into(box: Region, region: Region) -> Region:
    """The box after the least shift that puts it inside the region, or around it."""
    shifts = np.sort(np.subtract(region, box).reshape(2, 2), axis=0)
    return Region(*(np.array(box) + np.tile(np.clip(0, *shifts), 2)).clip(0, 1).tolist())
