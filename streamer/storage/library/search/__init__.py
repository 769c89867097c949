"""Ranks a library's moments by their pictures, words and concepts."""

from streamer.storage.library.search.searcher import Results, Searcher

__all__ = ["Results", "Searcher"]
