"""Photos that are in the public domain or under CC0, shown as cameras would show them."""

import re
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
from numpy.random import Generator

from streamer.training.features import FeatureRequest
from tools.debian import permissive_files, unpacked
from tools.general.shots import Shot, anywhere, clipped, pattern, reframed

# Debian's copyright files do not list these, nor the themes' photos. Their licences are in the files beside them.
SKIMAGE = "astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel", "rocket", "text"
THEMES = "twentytwentyfour", "twentytwentyfive"
# Model-labelled: what photos show that their names do not say.
SHOWN = {
    "person people": r"astronaut|camera|man-|nurse|podcast|agenda|link-in-bio|tourist|vash|typewriter|^loc[^3]$",
    "flower": r"akaka|anthurium|sunflower|dallas|malibu|hibiscus|coming-soon",
    "cat": r"chelsea",
}
# Model-labelled: the middle and the height of a head, as fractions of the photo.
HEADS = {
    "astronaut": (0.44, 0.22, 0.3),
    "camera": (0.42, 0.28, 0.22),
    "hero-podcast": (0.3, 0.42, 0.55),
    "agenda-img-4": (0.53, 0.2, 0.22),
    "vash-gon-square": (0.4, 0.38, 0.6),
    "loc4": (0.43, 0.3, 0.2),
    "loc5": (0.53, 0.25, 0.3),
    "loc6": (0.4, 0.45, 0.22),
    "loc9": (0.77, 0.55, 0.28),
}
CLOSE_UPS, SHOTS_OF_PEOPLE, PATTERNS = 16, 5, 40

Labelled = tuple[FeatureRequest, str]


def pictures(count: int, random: Generator) -> list[Labelled]:
    """Most video shows people and most of these photos do not, so those that do are shown in many ways."""
    photos = _photos()
    found = [_close_up(path, random) for path in photos if path.stem in HEADS for _ in range(CLOSE_UPS)]
    found += [_shown(path, random) for path in photos if "person" in _label(path) for _ in range(SHOTS_OF_PEOPLE)]
    found += [(FeatureRequest(photos[0], partial(pattern, seed), f"pattern {seed}"), "") for seed in range(PATTERNS)]
    return found + [_shown(path, random) for path in islice(cycle(photos), count - len(found))]


def _photos() -> list[Path]:
    samples = unpacked("python3-skimage") / "usr/lib/python3/dist-packages/skimage/data"
    photos = [next(samples.glob(f"{name}.*")) for name in SKIMAGE]
    for theme in THEMES:
        paths = sorted(unpacked(f"wordpress-theme-{theme}", "trixie").rglob("*.webp"))
        photos += [path for path in paths if not path.name.startswith("icon")]
    for folder in ("scene", "land"):
        photos += permissive_files("endless-sky-data", "usr/share/games/endless-sky", f"images/{folder}/*.jpg")
    return photos


def _shown(path: Path, random: Generator) -> Labelled:
    region = (anywhere if random.random() < 0.2 else reframed)(random)
    return Shot(0, region, wear=int(random.integers(1 << 30))).of(path), _label(path)


def _close_up(path: Path, random: Generator) -> Labelled:
    x, y, head = HEADS[path.stem]
    rows, columns = cv2.imread(str(path)).shape[:2]
    height = head * random.uniform(0.5, 1.8)
    width = height * rows / columns * 4 / 3
    x, y = x + random.normal(0, 0.1) * width, y + random.normal(0.1, 0.1) * height
    region = clipped(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return Shot(0, region, wear=int(random.integers(1 << 30))).of(path), "person people face"


def _label(path: Path) -> str:
    named = re.findall(r"[a-z]+", path.stem) if path.parent.name == "land" or "flower" in path.stem else []
    return " ".join([*named, *(label for label, names in SHOWN.items() if re.search(names, path.stem))])
