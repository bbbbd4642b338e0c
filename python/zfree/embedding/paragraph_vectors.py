"""Paragraph vectors: Le and Mikolov 2014, arXiv:1405.4053."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from zfree._checks import flag
from zfree.embedding.base import Callback, EmbeddingEstimator
from zfree.embedding.fit import Fit
from zfree.embedding.fitted import Fitted
from zfree.embedding.inference import Inference, warn_of_unknown
from zfree.embedding.vectors import Vectors
from zfree.io.atomic import PathLike
from zfree.text.tokenizer import SplitFunction


class ParagraphVectors(TransformerMixin, EmbeddingEstimator):
    """A vector for each document, learned by predicting its words.

    Training descends on −log p(word | h), where h is the document's vector, alone or with the
    vectors of nearby words. ``transform`` does the same for new text with all else frozen.

    Parameters
    ----------
    method : "dbow", "dm-mean", "dm-sum" or "dm-concat"
        h is the document's vector alone, or its mean, sum or concatenation with the window's words.
    vector_size : int
    window : int
        The most words on a side of the target. Plain "dbow" has no window.
    epochs, infer_epochs : int or "auto"
        Passes in training and in ``transform``. "auto" follows the corpus.
    learning_rate : float
        It falls linearly to 0.0001.
    min_count : int
        Rarer words and n-grams are ignored.
    sample : float
        Words that make up more than about this share of the text are thinned out. 0 keeps all.
    loss : "negative", "hierarchical" or "softmax"
    negative : int
        Noise words for each prediction.
    ngrams : 1, 2 or 3
        The document also predicts its runs of up to this many words.
    train_words : bool
        Let "dbow" train word vectors too, by skip-gram.
    window_side : "both" or "before"
    cosine : float, optional
        Score by this times the cosine, in place of the dot product.
    pretrained : Vectors, path of a word2vec file, dict or gensim KeyedVectors, optional
        Word vectors to start from. It implies ``train_words``.
    freeze : bool
        Keep the pretrained vectors as they are.
    tokenizer : callable, optional
        From a string to its tokens. It is not saved with the model.
    n_jobs : int, optional
        Threads. The default is every core.
    random_state : int, optional
        With ``n_jobs=1``, a seeded fit repeats to the bit.

    Attributes
    ----------
    documents_, tags_, words_ : Vectors
    loss_curve_ : list of float
    vocabulary_ : dict
    """

    _has_documents = True

    def __init__(
        self,
        method: str = "dbow",
        *,
        vector_size: int = 100,
        window: int = 5,
        epochs: int | str = "auto",
        learning_rate: float = 0.025,
        min_count: int = 2,
        sample: float = 1e-3,
        loss: str = "negative",
        negative: int = 5,
        ngrams: int = 1,
        train_words: bool = False,
        infer_epochs: int | str = "auto",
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
        self.ngrams = ngrams
        self.train_words = train_words
        self.infer_epochs = infer_epochs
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
        on_disk: PathLike | None = None,
        client: Any = None,
    ) -> Self:
        """Train on a Corpus, or on anything that ``Corpus()`` takes.

        ``callback`` gets an ``Epoch`` after each one, and stops the run by returning True.
        ``checkpoint`` is a file that is written after an epoch, if ``checkpoint_seconds`` have
        passed since the last time; if it exists, the run resumes from it. ``on_disk`` is a folder
        in which to keep the document vectors, in a mapped file.

        A Dask bag, series or array trains on the current Dask client's workers. So does any other
        X, if a ``client`` is given.
        """
        fit = self._train(X, None, callback, False, on_disk, checkpoint, checkpoint_seconds, client)
        return self._adopt(fit)

    def partial_fit(
        self,
        X: Any,
        y: Any = None,
        *,
        update: bool = False,
        callback: Callback | None = None,
        on_disk: PathLike | None = None,
        client: Any = None,
    ) -> Self:
        """Add documents and their new words. The old documents keep their rows and vectors.

        An id that the model has is an error, unless ``update`` asks to replace its vector.
        """
        old = getattr(self, "_fitted", None)
        fit = self._train(X, old, callback, flag(update, "update"), on_disk, client=client)
        return self._adopt(fit)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> np.ndarray:
        """``fit(X).transform(X)``, reading X once.

        These are inferred vectors, not ``documents_``: a classifier must be trained on the kind of
        vector that it will be given.
        """
        fit = self._train(X, None, **fit_params)
        fitted = fit.result()
        vectors = self._inference(fitted).transform(fit.corpus.documents)
        self._fitted = fitted
        return vectors

    def _adopt(self, fit: Fit) -> Self:
        assert fit.paragraphs is not None
        warn_of_unknown(fit.paragraphs.known)
        self._fitted = fit.result()
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Infer a float32 vector for each text.

        A text gets the same bits whatever the batch, the order, the process or the thread count.
        One with no known word gets zeros, and the call warns once. A Dask collection gives a Dask
        array, which is computed at once and stays on the workers.
        """
        return self._inference().transform(X)

    def _inference(self, fitted: Fitted | None = None) -> Inference:
        fitted = fitted or self._require_fitted()
        return Inference(fitted, self.infer_epochs, self.tokenizer, self.n_jobs)

    def search(self, text: Any, k: int = 10) -> Any:
        """The ``k`` stored documents nearest to a text, as [(id, cosine)], best first.

        Several texts give a list of such lists. For a model trained on token lists, a list of
        strings is one text.
        """
        return self._inference().search(text, k)

    @property
    def documents_(self) -> Vectors:
        """The trained vector of each document, by id."""
        return self._vectors(self._require_fitted(), "documents")

    @property
    def tags_(self) -> Vectors:
        """The vector of each tag, in the same space as the documents'."""
        return self._vectors(self._require_fitted(), "tags")

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        size = self._require_fitted().network.design.vector_size
        return np.array([f"paragraphvectors{i}" for i in range(size)], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
