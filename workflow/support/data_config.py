"""The config's sections about data: `data`, `density`, `imputation` and `query`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WrapValidator, model_validator

from complexcell.data.images import mnist
from complexcell.data.images.ink import Ink
from complexcell.data.kinds import KindName
from complexcell.data.source import MAX_SIDE
from complexcell.data.tables.dialect import parse_delimiter
from complexcell.validation import Count, Real, Whole
from workflow.support.config_types import ModelName, PathText, Section, Seed, Text, as_path


def _as_source(text: str) -> str:
    if text == "mnist" or (text.lower() == "mnist" and not Path(text).exists()):
        return "mnist"
    # A relative path stays so, and moving it together with the results then reruns nothing.
    return "./mnist" if as_path(text) == "mnist" else as_path(text)


def _as_url(text: str) -> str:
    if not text.lower().startswith(("http://", "https://")):
        raise ValueError("Input should start with http:// or https://")
    return text


def _or_words(*words: str) -> WrapValidator:
    def check(value: Any, as_number: Any) -> Any:
        if (word := str(value).lower()) in words:
            return word
        if word.isalpha():
            raise ValueError(f"Input should be a number, {' or '.join(words)}")
        return as_number(value)

    return WrapValidator(check)


def _as_threshold(level: float) -> float:
    if 0 < level < 1:
        raise ValueError(
            "Input should be on the scale of 0 to 255, to which all images are brought"
        )
    return level


_or_auto = WrapValidator(lambda value, validate: value if value == "auto" else validate(value))
TABLE_KEYS = (
    *("columns", "missing", "delimiter", "decimal", "header", "skip_rows"),
    *("transpose", "probabilities", "weights"),
)
Word = Annotated[str, BeforeValidator(str)]  # YAML reads a name or a mark such as -9 as a number


class Data(Section):
    source: Annotated[Text, AfterValidator(_as_source)]
    kind: KindName
    labels: Text
    columns: dict[Word, Literal["id", "label", "weight", "ignore", "category", "number", "date"]]
    missing: Annotated[list[Word], _or_auto]
    delimiter: Annotated[str, AfterValidator(parse_delimiter)]
    decimal: Literal["auto", ".", ","]
    header: Annotated[bool, _or_auto]
    skip_rows: list[Count]
    probabilities: bool
    transpose: bool
    weights: Literal["similarity"] | None
    mirrors: list[Annotated[str, AfterValidator(_as_url)]]
    seed: Seed
    per_class: Annotated[Count, _or_words("all", "auto")]
    size: Annotated[Count, Field(ge=2, le=MAX_SIDE), _or_words("auto")]
    threshold: Annotated[
        Real, Field(ge=0, lt=255), AfterValidator(_as_threshold), _or_words("otsu", "random")
    ]
    ink: Ink
    vocabulary: Annotated[Count, Field(ge=2, le=20_000)]

    @model_validator(mode="after")
    def _check_draw(self) -> Self:
        if self.source != "mnist":
            return self
        is_table = self.columns or self.transpose or self.weights
        if is_table or self.kind not in ("auto", "images") or self.labels.lower() != "auto":
            raise ValueError(
                "data.kind and data.labels describe your own files, as do data.columns, "
                "data.transpose and data.weights, but data.source is mnist."
            )
        if isinstance(self.per_class, int) and self.per_class > mnist.SMALLEST_CLASS:
            raise ValueError(
                f"data.per_class is {self.per_class}, but MNIST's test set has only "
                f"{mnist.SMALLEST_CLASS} images of class 5."
            )
        return self


class Density(Section):
    n_samples: Annotated[Count, Field(ge=10, le=100_000)]
    n_steps: Count


class Imputation(Section):
    n_draws: Annotated[Whole, Field(le=1000)]


class Query(Section):
    source: PathText | None
    model: ModelName
    n_neighbours: Annotated[Count, Field(le=20)]
