"""The record of how documents were split into tokens."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self
from unicodedata import normalize

from zfree.io.model_file import Storable

SplitFunction = Callable[[str], Iterable[str]]

_DESCRIPTIONS = {
    "builtin": "text split by the built-in tokenizer",
    "lists": "token lists",
    "custom": "text split by your own tokenizer",
}


@dataclass(frozen=True)
class Tokenizer(Storable):
    """How a corpus was split, so that a model splits new text in the same way.

    ``kind`` is "builtin", "lists" or "custom". ``function`` is the user's tokenizer. It is code,
    so it is never saved.
    """

    kind: str = "builtin"
    function: SplitFunction | None = None

    def __post_init__(self) -> None:
        if self.kind not in _DESCRIPTIONS:
            raise ValueError(f"{self.kind!r} is no kind of tokenizer.")
        if self.function is not None and not callable(self.function):
            raise ValueError(
                f"tokenizer must be a function from a string to its tokens, not {self.function!r}."
            )

    @property
    def at_spaces(self) -> bool:
        """Whether it is ``str.split``, which the kernel does by itself, on all cores."""
        return self.function is str.split

    def given(self, function: SplitFunction | None) -> "Tokenizer":
        """How a model with this record splits raw text, under ``tokenizer=function``."""
        if function is None:
            return self
        if self.kind == "builtin":
            raise ValueError(
                "This model was trained with the built-in tokenizer, so it cannot take another. "
                "Set tokenizer=None (no --tokenized), or fit it again."
            )
        return Tokenizer("custom", function)

    def require_raw_text(self) -> None:
        """Refuse raw strings, if there is no way to split them as in training."""
        if self.kind == "builtin" or self.function is not None:
            return
        reason = ", which is code and so was not saved" if self.kind == "custom" else ""
        raise ValueError(
            f"This model was trained on {_DESCRIPTIONS[self.kind]}{reason}, so it cannot split a "
            "raw string. Pass token lists, or give it the tokenizer: model.tokenizer = function. "
            "In a command, --tokenized splits at spaces."
        )

    def require_same_split(self, other: "Tokenizer") -> None:
        """Refuse a corpus that was split in another way. Token lists are always trusted."""
        if other.kind != "lists" and (other.kind == "builtin") != (self.kind == "builtin"):
            raise ValueError(
                f"This model was trained on {_DESCRIPTIONS[self.kind]}, but the corpus holds "
                f"{_DESCRIPTIONS[other.kind]}. Build the corpus with the model's tokenizer."
            )

    def _state(self) -> dict[str, Any]:
        return {"kind": self.kind}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["kind"])


BUILTIN = Tokenizer("builtin")
LISTS = Tokenizer("lists")


def fold(words: str) -> str:
    """Unicode's canonical caseless form, composed. C++ calls it on the words that are not ASCII."""
    return normalize("NFC", normalize("NFD", words).casefold())
