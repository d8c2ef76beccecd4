"""What the user has said about a source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from complexcell.data.kinds import Kind, KindName
from complexcell.errors import InputError

LABEL_KEYWORDS = "auto", "none", "first", "last"


@dataclass(frozen=True)
class ReaderOptions:
    """The keys of the config's `data` that describe the files, and some that callers set."""

    kind: KindName = "auto"
    labels: str = "auto"
    columns: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] | Literal["auto"] = "auto"
    delimiter: str = "auto"
    decimal: str = "auto"
    header: bool | Literal["auto"] = "auto"
    skip_rows: Sequence[int] = ()
    transpose: bool = False
    probabilities: bool = False
    weights: str | None = None
    include_labels: bool = False  # as one more modelled column
    expected_names: Sequence[str] = ()  # a model's columns, which identify the header of new data
    expected_delimiter: str | None = None  # of a model's training file

    def check_kind(self, kind: Kind, source: object) -> Kind:
        if self.kind not in ("auto", kind.name):
            raise InputError(f"data.kind is {self.kind}, but {source} holds {kind.noun}.")
        return kind
