"""The word vectors of plain PV-DBOW, which never trains them."""

from typing import Any, NoReturn

from gensim.models import KeyedVectors


class UntrainedWords(KeyedVectors):
    """It holds the vocabulary, but will not compare vectors that are only random numbers."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError(
            "Plain PV-DBOW (dm=0) trains no word vectors, so they cannot be compared. "
            "Train with dbow_words=1, or dm=1."
        )

    most_similar = most_similar_cosmul = similarity = n_similarity = _refuse
    distances = rank_by_centrality = wmdistance = _refuse


def mark_words(model: Any) -> None:
    """Give ``model.wv`` the class that suits the model's method."""
    if type(model.wv) in (KeyedVectors, UntrainedWords):
        model.wv.__class__ = KeyedVectors if model.dm or model.dbow_words else UntrainedWords
