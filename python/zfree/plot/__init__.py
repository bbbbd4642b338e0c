"""Pictures. Each function draws on the Matplotlib axes ``ax``, or on new ones, and returns them."""

from zfree._optional import import_extra

import_extra("matplotlib", "plot")

from zfree.plot.densities import density  # noqa: E402
from zfree.plot.embeddings import document_map, loss_curve  # noqa: E402
from zfree.plot.graphs import graph, path  # noqa: E402

__all__ = ["density", "document_map", "graph", "loss_curve", "path"]
