"""All that a fitted estimator knows, as one value, and as the contents of a model file."""

from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from complexcell.encoding.schema import Schema
from complexcell.encoding.serialization import Json, deserialize_schema, serialize_schema
from complexcell.errors import InputError
from complexcell.estimators.serialization import Metadata
from complexcell.inference.partition import LogPartition
from complexcell.inference.slow_code import SlowCode
from complexcell.models.base import Arrays
from complexcell.models.bound import compute_checksum
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Marginals
from complexcell.models.strata import Strata
from complexcell.settings import UserSettings
from complexcell.training.state import TrainingState

_RUN_KEYS = "backend", "n_updates", "history"
_STRATA_KEYS = "weights", "biases", "labels", "frequencies", "offsets", "checksum"


@dataclass(frozen=True)
class FittedState:
    schema: Schema
    state: TrainingState
    data_format: dict[str, Json] | None = None  # of the file that the workflow trained on
    slow_code: SlowCode | None = None
    # By checksum, since arrays can be edited in place.
    log_zs: dict[int, LogPartition] | None = None

    @property
    def checksum(self) -> int:
        return compute_checksum(self.state.arrays)

    @property
    def log_z(self) -> LogPartition | None:
        return (self.log_zs or {}).get(self.checksum)

    def with_log_z(self, log_z: LogPartition) -> Self:
        return replace(self, log_zs={self.checksum: log_z})

    def to_file(self) -> tuple[Arrays, Metadata]:
        state, arrays = self.state, dict(self.state.arrays)
        if self.slow_code is not None:
            arrays |= {f"code_{name}": array for name, array in self.slow_code._asdict().items()}
        if (mixture := state.clusters) is not None:
            arrays |= {"mixture_shares": mixture.weights, "mixture_fields": mixture.logits}
        if strata := state.strata:
            arrays |= {f"strata_{key}": np.asarray(getattr(strata, key)) for key in _STRATA_KEYS}
        if marginals := state.marginals:
            arrays |= {"pixel_counts": marginals.counts, "pixel_totals": marginals.totals}
        metadata = {name: getattr(state, name) for name in _RUN_KEYS}
        metadata |= serialize_schema(self.schema)
        metadata["settings"] = state.settings and asdict(state.settings)
        metadata["data_format"] = self.data_format
        metadata["n_rows"] = marginals and marginals.n_rows
        return arrays, metadata | {"log_partition": self.log_z and self.log_z._asdict()}

    @classmethod
    def from_file(
        cls,
        parameters: Arrays,
        arrays: Arrays,
        metadata: Metadata,
        settings_class: type[UserSettings],
    ) -> Self:
        schema = deserialize_schema(metadata, unit_count := len(parameters["alpha"]))
        marginals = mixture = strata = code = None
        if (layer := schema.layer).n_units != unit_count:
            raise InputError(
                f"Invalid model file: metadata['columns'] defines {layer.n_units} visible units, "
                f"but alpha has length {unit_count}."
            )
        if metadata["n_rows"]:
            marginals = Marginals(
                layer, arrays["pixel_counts"], arrays["pixel_totals"], metadata["n_rows"]
            )
        if "mixture_fields" in arrays:
            mixture = Mixture(layer, arrays["mixture_shares"], arrays["mixture_fields"])
        if "strata_labels" in arrays:
            weights, biases, labels, frequencies, offsets, checksum = (
                arrays[f"strata_{key}"] for key in _STRATA_KEYS
            )
            strata = Strata(
                weights, biases, labels, frequencies, offsets, int(checksum), is_confining=False
            )
        if "code_mean" in arrays:
            code = SlowCode(*(arrays[f"code_{name}"] for name in SlowCode._fields))
        settings = metadata["settings"] and settings_class.RESOLVED_CLASS(**metadata["settings"])
        run = {name: metadata[name] for name in _RUN_KEYS}
        fitted_state = cls(
            schema,
            TrainingState(parameters, layer, marginals, mixture, strata, settings, **run),
            metadata["data_format"],
            code,
        )
        log_z = metadata["log_partition"]
        return fitted_state.with_log_z(LogPartition(**log_z)) if log_z else fitted_state
