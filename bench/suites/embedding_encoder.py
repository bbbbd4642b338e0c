"""Paragraph vectors beside a small pretrained sentence encoder, which this downloads (90 MB)."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

from bench.harness import THREADS, Row
from bench.texts import Embed, estimator, labelled, score

MODEL = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers/all-MiniLM-L6-v2, as ONNX


def run(data: Path) -> Iterator[Row]:
    encode = encoder()
    for name in ("sst2", "20news_noheaders", "imdb"):
        train, test = (labelled(data, name, split, limit=3000) for split in ("train", "test"))
        ours = estimator().fit(train.texts)
        a, b = (score(embed, train, test) for embed in (ours.transform, encode))
        yield Row(f"3,000 texts of {name}: accuracy", f"{a:.1%}", f"MiniLM {b:.1%}")


def encoder() -> Embed:
    """The mean of the states of a text's first 256 tokens, as the model's makers take it."""
    tokenizer = Tokenizer.from_pretrained(MODEL).compile()
    encode = partial(tokenizer.encode, padding=None, truncation=Truncation(256))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)

    def vector(text: str) -> np.ndarray:
        ids = np.array([encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return session.run(None, inputs)[0][0].mean(axis=0)

    return lambda texts: np.array([vector(text) for text in texts])
