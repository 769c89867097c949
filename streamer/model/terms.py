"""On what terms a model may be used, as far as streamer's own parts in it decide. models/LICENSE.md has the details."""

from collections.abc import Iterable
from typing import Literal

from streamer.views.base import View

Terms = Literal["permissive", "research"]

STATEMENTS: dict[Terms, str] = {
    "permissive": "any use, commercial too, that the terms of its own examples allow",
    "research": "non-commercial research only, since it has learnt from data that allows no more",
}
# The small sound networks of `general` keep their weights in the view, and take them to any model that borrows it.
RESEARCH_VIEWS = frozenset({"convolution"})


def terms_of_views(views: Iterable[View]) -> Terms:
    return "research" if any(getattr(view, "kind", "") in RESEARCH_VIEWS for view in views) else "permissive"


def strictest(*terms: Terms) -> Terms:
    return "research" if "research" in terms else "permissive"
