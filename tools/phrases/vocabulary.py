"""Reads the labels, the rest of the bank and the general words from the files beside this one."""

import re
import tomllib
from pathlib import Path

import numpy as np

from streamer.networks.image_text import embed_texts
from streamer.networks.network import Runtime
from streamer.phrases.bank import Bank


def lists(file: str) -> dict[str, list[str]]:
    table = tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))
    return {key: [one.strip() for one in re.split("[;\n]", text) if one.strip()] for key, text in table.items()}


def phrases(file: str) -> dict[str, dict[str, str]]:
    """By group, then by name."""
    return {
        group: {one.split("=")[0].strip(): one.split("=")[-1].strip().replace("_", " ") for one in entries}
        for group, entries in lists(file).items()
    }


def labels() -> dict[str, str]:
    return {name: phrase for group in phrases("labels.toml").values() for name, phrase in group.items()}


def bank() -> Bank:
    groups = [*phrases("labels.toml").items(), *phrases("bank.toml").items()]
    named = {name: phrase for _, group in groups for name, phrase in group.items()}
    general = {tuple(forms.split(", ")): entries for forms, entries in lists("general_words.toml").items()}

    def expanded(entries: list[str]) -> set[str]:
        names: set[str] = set()
        for mark, name in (re.match("([@-]?)(.*)", entry).groups() for entry in entries):
            if mark == "@":
                members = {member for title, group in groups if title == name for member in group}
                names |= members or expanded(next(some for forms, some in general.items() if name in forms))
            else:
                (names.remove if mark else names.add)(name)
        return names

    rows = {forms: np.unique([list(named).index(name) for name in expanded(some)]) for forms, some in general.items()}
    embeddings = embed_texts(list(named.values()), Runtime()).astype(np.float16)
    return Bank(embeddings, {form: members for forms, members in rows.items() for form in forms})
