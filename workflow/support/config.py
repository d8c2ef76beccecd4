"""The config's types and ranges. Its defaults stand in `config.yaml`."""

import re
from collections.abc import Mapping
from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, WrapValidator, create_model

from complexcell.errors import InputError
from complexcell.settings import BackendName, CodeName, NonNegative, RecipeName, Units
from complexcell.validation import Count, Real, Whole, validate
from workflow.support.config_types import ModelName, PathText, Section, Seed
from workflow.support.data_config import Data, Density, Imputation, Query
from workflow.support.protocol import SETTINGS

DEFAULTS = Path(__file__).parents[2] / "config.yaml"


def _as_distinct(values: list[Any]) -> list[Any]:
    if not values or len(set(values)) < len(values):
        raise ValueError("Input should list one value or more, each once")
    return values


def _or_auto(value: Any, check: Any) -> Any:
    return value if value == "auto" else check(value)


def _as_variant_name(name: Any) -> str:
    if not re.fullmatch(r"\w[\w.-]*", str(name)) or name == "default":
        raise ValueError("Input should be letters, digits, _, . and -, and other than 'default'")
    return str(name)


class Retrieval(Section):
    code: CodeName
    rerank: bool
    pca_components: Count | None
    lsi_components: Count | None
    max_k: Annotated[Count, Field(ge=4, le=1000)]


class Sampling(Section):
    n_chains: Annotated[Count, Field(le=2500)]
    n_steps: Whole


# A model's section is its estimator's settings. Two more may be null, and are settled by the data.
_OPEN = [("recipe", RecipeName | None, None), ("n_finetune_updates", Whole | None, None)]
_MODELS: dict[str, Any] = {
    name: (make_dataclass(name, _OPEN, bases=(settings,), kw_only=True), None)
    for name, settings in SETTINGS.items()
}
Variant: Any = create_model("Variant", __base__=Section, **_MODELS)


class Study(Section):
    seeds: Annotated[list[Seed], AfterValidator(_as_distinct)]
    n_temperatures: Count
    runner_up: Annotated[Variant | None, WrapValidator(_or_auto)]


class Denoising(Section):
    flip_rates: Annotated[list[Annotated[Real, Field(gt=0, lt=0.5)]], AfterValidator(_as_distinct)]
    block_share: Annotated[Real, Field(gt=0, lt=1)]
    n_steps: Count


class Photographs(Section):
    source: PathText | None


class Tuning(Section):
    models: Annotated[list[ModelName], AfterValidator(_as_distinct)]
    n_hidden: Annotated[list[Units], AfterValidator(_as_distinct)]
    weight_decay: Annotated[list[NonNegative | None], AfterValidator(_as_distinct)]


class Config(Variant):
    results_dir: PathText
    replace: bool
    seed: Seed
    backend: BackendName
    checkpoint_seconds: Annotated[Real, Field(ge=0)]
    data: Data
    retrieval: Retrieval
    sampling: Sampling
    study: Study
    denoising: Denoising
    density: Density
    imputation: Imputation
    query: Query
    photographs: Photographs
    tuning: Tuning
    sweep: dict[Annotated[str, BeforeValidator(_as_variant_name)], Variant]


def check_config(values: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings with their proper types. `--config` gives nested values as text."""
    values = _with_nulls(values)
    known = yaml.safe_load(DEFAULTS.read_bytes())
    models = {name: known[name] for name in SETTINGS}
    known["sweep"] = dict.fromkeys(map(str, _keys(values["sweep"])), models)
    known["study"]["runner_up"] = models
    config = validate(Config, values, known).model_dump(warnings=False)
    for name, variant in values["sweep"].items():
        config["sweep"][str(name)] = _changes(variant, config["sweep"][str(name)])
    if isinstance(variant := values["study"]["runner_up"], Mapping):
        config["study"]["runner_up"] = _changes(variant, config["study"]["runner_up"])
    return config


def _changes(given: Mapping[str, Any], checked: Mapping[str, Any]) -> dict[str, Any]:
    """A variant holds only what it changes."""
    return {
        model: {key: checked[model][key] for key in keys} for model, keys in given.items() if keys
    }


def check_spelling(path: Path) -> None:
    """Refuse what YAML would silently read as something else."""
    waiting = [yaml.compose(path.read_text("utf-8").expandtabs(), yaml.SafeLoader)]
    for node in waiting:
        if isinstance(node, yaml.MappingNode):
            keys = [key.value for key, _ in node.value]
            for i, (key, value) in enumerate(node.value):
                if key.value in keys[:i]:
                    raise InputError(
                        f"{_place(path, key)}: {key.value} is given twice. Join the two."
                    )
                waiting.append(value)
        elif isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif node.tag.endswith(":int") and re.fullmatch(r"0\d+|.*:.*", node.value):
            raise InputError(f"{_place(path, node)}: YAML reads {node.value} in base 8 or 60.")


def _place(path: Path, node: yaml.Node) -> str:
    return f"{path}, line {node.start_mark.line + 1}"


def _with_nulls(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_nulls(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_with_nulls, value))
    return None if value == "null" else value


def _keys(section: Any) -> list[Any]:
    return list(section) if isinstance(section, Mapping) else []
