"""Compares the files on disk with those in a library, and reads the ones that it lacks."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamer.config.settings import Settings
from streamer.storage.library import file_rows
from streamer.storage.library.database import storable
from streamer.storage.library.file_rows import FileVersion
from streamer.storage.library.recipes import Recipes
from streamer.storage.library.store import Store


@dataclass
class Changes:
    new: list[FileVersion]
    changed: list[FileVersion]
    without_embeddings: list[FileVersion]
    settings: dict[Path, Settings]
    """What each is to be read with."""
    unchanged: int = 0
    moved: int = 0
    gone: int = 0


def reconcile(
    store: Store,
    files: Sequence[FileVersion],
    places: Sequence[Path],
    recipes: Callable[[str | None], Recipes],
    *,
    prune: bool,
) -> Changes:
    """Follow renames, and mark what is gone from `places`. With `prune`, forget it too.

    `recipes` is given the options that a file was last read with.
    """
    with store.reading() as sql:
        rows = sql.execute("SELECT * FROM sources WHERE path NOT NULL").fetchall()
    # A recording that stands in for a camera has that camera's name.
    known = {path: row for row in rows if storable(path := os.fsdecode(row["path"])) == row["name"]}
    found = {str(file.path): file for file in files}
    moves = _moves(known, found)
    moving, named = {row["id"] for row in moves.values()}, set(map(str, places))
    gone = [
        row for path, row in known.items() if path not in found and row["id"] not in moving and _is_gone(path, named)
    ]
    back = [row for path, row in known.items() if row["gone"] and path in found]
    if moves or back or any(prune or not row["gone"] for row in gone):
        with store.writing() as sql:
            sql.executemany("UPDATE sources SET gone = 0 WHERE id = ?", [(row["id"],) for row in back])
            sql.executemany("UPDATE sources SET gone = 1 WHERE id = ?", [(row["id"],) for row in gone])
            overwritten = [known[path] for path in moves if path in known and known[path]["id"] not in moving]
            for row in overwritten + gone * prune:
                file_rows.displace(sql, row["id"])
            for path, row in moves.items():
                file_rows.move(sql, row["id"], found[path])
        known = {path: row for path, row in known.items() if row["id"] not in moving}
    changes = Changes([], [], [], {}, moved=len(moves), gone=len(gone))
    for path, file in found.items():
        row = moves.get(path) or known.get(path)
        wanted = recipes(row and row["options"])
        changes.settings[file.path] = wanted.settings
        if wanted is not recipes(None) and (version := wanted.version_of(file.path)):
            file = version
        if row is None:
            changes.new.append(file)
        elif row["recipe"] != file.recipe or not (path in moves or file.is_as(row)):
            changes.changed.append(file)
        elif not row["embedded"]:
            changes.without_embeddings.append(file)
        else:
            changes.unchanged += 1
    return changes


def _moves(known: dict[str, Any], found: dict[str, FileVersion]) -> dict[str, Any]:
    """By their new paths, the rows of files that are no longer at their old ones.

    Only samples of the content are compared, so a file must also have kept its modification time or its name.
    """
    by_size = defaultdict(list)
    for path, row in known.items():
        by_size[row["size"], row["modified"]].append(path)
        by_size[row["size"], os.path.basename(path)].append(path)
    moves, taken = {}, set()
    for path, file in found.items():
        if path in known and file.is_as(known[path]):
            continue
        for old in by_size[file.size, file.modified] + by_size[file.size, file.path.name]:
            if old == path or old in taken or ((there := FileVersion.of(Path(old), "")) and there.is_as(known[old])):
                continue
            if file.begins_as(known[old]):
                moves[path] = known[old]
                taken.add(old)
                break
    return moves


def _is_gone(path: str, places: set[str]) -> bool:
    return not places.isdisjoint([path, *map(str, Path(path).parents)]) and not os.path.isfile(path)
