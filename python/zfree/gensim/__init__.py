"""gensim's Doc2Vec on zfree's kernels, and conversions to and from ParagraphVectors."""

from zfree._optional import import_extra

import_extra("gensim", "gensim")

from gensim.models.doc2vec import TaggedDocument, TaggedLineDocument  # noqa: E402

from zfree.gensim.convert import from_gensim, to_gensim  # noqa: E402
from zfree.gensim.doc2vec import Doc2Vec  # noqa: E402

__all__ = ["Doc2Vec", "TaggedDocument", "TaggedLineDocument", "from_gensim", "to_gensim"]
