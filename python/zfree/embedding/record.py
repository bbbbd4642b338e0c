from dataclasses import dataclass, fields
from typing import Any, Self

from zfree.io.model_file import Storable


@dataclass(eq=False)
class Record(Storable):
    """A dataclass that is saved and pickled as its fields, and so without what it has cached."""

    def _state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)

    def __getstate__(self) -> dict[str, Any]:
        return self._state()
