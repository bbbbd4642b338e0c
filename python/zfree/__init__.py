"""Paragraph vectors and score matching: models fitted without their normalising constant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zfree import domains, families
    from zfree.embedding.paragraph_vectors import ParagraphVectors
    from zfree.embedding.vectors import Vectors
    from zfree.embedding.word_vectors import WordVectors
    from zfree.graph.cross_validation import ScoreGraphCV
    from zfree.graph.estimator import ScoreGraph
    from zfree.io.model_file import load
    from zfree.score.estimator import ScoreMatching
    from zfree.text.corpus import Corpus

__all__ = [
    "Corpus",
    "ParagraphVectors",
    "ScoreGraph",
    "ScoreGraphCV",
    "ScoreMatching",
    "Vectors",
    "WordVectors",
    "domains",
    "families",
    "load",
]

# Each name is imported on first use, so that `zfree --help` does not wait for scikit-learn.
_HOMES = {
    "Corpus": "text.corpus",
    "ParagraphVectors": "embedding.paragraph_vectors",
    "ScoreGraph": "graph.estimator",
    "ScoreGraphCV": "graph.cross_validation",
    "ScoreMatching": "score.estimator",
    "Vectors": "embedding.vectors",
    "WordVectors": "embedding.word_vectors",
    "load": "io.model_file",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"zfree.{_HOMES[name]}"), name)
    if name in ("domains", "families", "plot"):
        return import_module(f"zfree.{name}")
    raise AttributeError(f"module 'zfree' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
