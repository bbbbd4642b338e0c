"""Word vectors: the model that paragraph vectors extend."""

from typing import Any, Self

from zfree.embedding.base import Callback, EmbeddingEstimator
from zfree.io.atomic import PathLike
from zfree.text.tokenizer import SplitFunction


class WordVectors(EmbeddingEstimator):
    """A vector for each word, learned by predicting a word from its neighbours (word2vec).

    Parameters
    ----------
    method : "cbow", "concat" or "skipgram"
        The window's words predict the target by their mean, their concatenation, or one at a time.

    The other parameters are those of :class:`ParagraphVectors`.

    Attributes
    ----------
    words_ : Vectors
    loss_curve_ : list of float
    vocabulary_ : dict
    """

    _has_documents = False

    def __init__(
        self,
        method: str = "cbow",
        *,
        vector_size: int = 100,
        window: int = 5,
        epochs: int | str = "auto",
        learning_rate: float = 0.025,
        min_count: int = 2,
        sample: float = 1e-3,
        loss: str = "negative",
        negative: int = 5,
        window_side: str = "both",
        cosine: float | None = None,
        pretrained: Any = None,
        freeze: bool = False,
        tokenizer: SplitFunction | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.vector_size = vector_size
        self.window = window
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.min_count = min_count
        self.sample = sample
        self.loss = loss
        self.negative = negative
        self.window_side = window_side
        self.cosine = cosine
        self.pretrained = pretrained
        self.freeze = freeze
        self.tokenizer = tokenizer
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
        checkpoint_seconds: float = 0,
        client: Any = None,
    ) -> Self:
        """Train on a Corpus or on documents, as ``ParagraphVectors.fit`` does."""
        fit = self._train(X, None, callback, False, None, checkpoint, checkpoint_seconds, client)
        self._fitted = fit.result()
        return self

    def partial_fit(
        self, X: Any, y: Any = None, *, callback: Callback | None = None, client: Any = None
    ) -> Self:
        """Train on more text, and add its new words."""
        old = getattr(self, "_fitted", None)
        self._fitted = self._train(X, old, callback, client=client).result()
        return self
