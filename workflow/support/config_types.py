"""What the config's sections share."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from complexcell.registry import MODELS
from complexcell.validation import Whole


def _as_text(value: Any) -> Any:
    # By now 2024_01_05 has become 20240105, and what was typed cannot be recovered.
    if isinstance(value, int | float | date):
        raise ValueError("Input should be text (start a name that looks like a number with ./)")
    return value


def as_path(text: str) -> str:
    if "{" in text or "}" in text:
        raise ValueError("Input should have no braces, which Snakemake takes for wildcards")
    return str(Path(text).expanduser())


Text = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]
PathText = Annotated[Text, AfterValidator(as_path)]
ModelName: Any = Literal[*MODELS]
Seed = Annotated[Whole, Field(lt=2**32)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid")
