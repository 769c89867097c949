"""What is computed from a source's seconds. All analyzers share one decode."""

from streamer.analyzers.base import Analyzer
from streamer.analyzers.concepts import ConceptAnalyzer
from streamer.analyzers.embeddings import EmbeddingAnalyzer, SubtitleAnalyzer
from streamer.analyzers.objects import ObjectAnalyzer
from streamer.analyzers.previews import PreviewAnalyzer
from streamer.analyzers.shots import ShotAnalyzer

ANALYZERS: list[type[Analyzer]] = [
    ConceptAnalyzer,
    ObjectAnalyzer,
    ShotAnalyzer,
    EmbeddingAnalyzer,
    SubtitleAnalyzer,
    PreviewAnalyzer,
]
