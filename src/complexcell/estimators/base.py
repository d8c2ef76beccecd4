"""What all methods of the estimators share: the options, the input, and the fitted state."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from complexcell.backends.device import Device
from complexcell.backends.selection import select_device
from complexcell.encoding.inputs import Table, to_table
from complexcell.encoding.schema import Schema
from complexcell.encoding.serialization import Json, deserialize_value, serialize_value
from complexcell.errors import InputError
from complexcell.estimators.serialization import Metadata, write_model
from complexcell.estimators.state import FittedState
from complexcell.estimators.validation import check_parameters
from complexcell.files import StrPath
from complexcell.inference.posterior import Posterior
from complexcell.inference.sampling import guess_mixture
from complexcell.models.base import Arrays, Harmonium
from complexcell.models.bound import BoundModel, count_weights
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows
from complexcell.seeding import Purpose, RandomState, root_seed, seed_for
from complexcell.settings import BackendName, CodeName, UserSettings, setting
from complexcell.training.device_check import DeviceTrial
from complexcell.training.state import TrainingState
from complexcell.validation import Count, Real, validate


@dataclass(eq=False, repr=False, kw_only=True)
class BaseBoltzmannMachine(BaseEstimator):
    threshold: Real | None = setting(
        "float",
        "Makes every column a bit: values above it count as 1, and the others as 0. Without it, "
        "a plain array must hold 0s and 1s, or values between them, which are taken as the "
        "probability of a 1.",
    )
    categorical_features: Any = setting(
        '"from_dtype", "all" or list',
        'Which columns are categories. With "from_dtype", those are the text, categories and '
        "booleans of a frame, and its columns of up to 20 distinct numbers. A list gives their "
        "names, their places or a mask. Other numbers and dates are put in bins, and text is "
        "always categories.",
        "from_dtype",
    )
    handle_unknown: Literal["error", "ignore"] = setting(
        '{"error", "ignore"}',
        'What becomes of a category that was not seen in training. "ignore" takes it for a gap.',
        "error",
    )
    code: CodeName = setting(
        '{"paper", "hidden", "slow"}',
        'What `transform` gives. "paper" is the paper\'s code for search by cosine. "hidden" is '
        'P(h = 1 | x), which suits a classifier. "slow" is learnt from the model\'s own chains, '
        "is four times as wide, and often searches better.",
        "paper",
    )
    random_state: RandomState = setting(
        "int, generator or None",
        "Seeds training, and by default every method that draws. None follows NumPy's global seed.",
    )
    backend: BackendName = setting(
        '{"auto", "cupy", "numpy"}',
        'Where the work runs. "auto" takes a GPU if one works and the model is large enough.',
        "auto",
    )
    n_threads: Count | None = setting(
        "int",
        "The most CPU threads to use. By default it is the cores that this process may use. More "
        "than one is used only where that helps, and the results never depend on the number.",
    )
    verbose: bool = setting("bool", "Whether to show the progress of training.", False)

    _MODEL_CLASS: ClassVar[type[Harmonium]]
    _SETTINGS_CLASS: ClassVar[type[UserSettings]]

    def save(self, path: StrPath) -> None:
        """Write the model as an NPZ file with no pickle, which `complexcell.load` opens.

        Parameters
        ----------
        path : str or path-like
            The file is written to exactly this path, whole or not at all.

        Examples
        --------
        >>> model.save("model.npz")
        >>> load("model.npz").n_updates_ == model.n_updates_
        True
        """
        arrays, metadata = self._get_fitted_state().to_file()
        seed, categorical = self.random_state, self.categorical_features
        options = {
            option.name: self._validate_option(option.name)
            for option in fields(BaseBoltzmannMachine)
            if option.name != "random_state"
        }
        options["random_state"] = int(seed) if isinstance(seed, Integral) else None
        options["categorical_features"] = serialize_value(
            categorical if isinstance(categorical, str) else list(categorical)
        )
        if self.backend == "cupy":  # which would keep the model from working on other machines
            options["backend"] = "auto"
        params = asdict(self._validate_settings()) | options
        write_model(path, arrays, {"model": self.name, "params": params, **metadata})

    @property
    def name(self) -> str:
        """ "scm" or "ccm"."""
        return self._SETTINGS_CLASS.NAME

    @property
    def arrays_(self) -> Arrays:
        """The parameters by name, as `from_arrays` takes them."""
        check_is_fitted(self)
        return {name: getattr(self, f"{name}_") for name in self._MODEL_CLASS.PARAMETERS}

    @property
    def filters_(self) -> np.ndarray:
        """`W_` or `J_`, with a row for each filter."""
        return next(iter(self.arrays_.values()))

    @property
    def unit_names_(self) -> list[str]:
        """What each visible unit stands for, such as "party = democrat"."""
        return self._get_fitted_state().schema.unit_names

    @property
    def schema_(self) -> Schema:
        """The columns of the training table, and how their values map to visible units."""
        return self._get_fitted_state().schema

    @property
    def data_format_(self) -> dict[str, Json] | None:
        """For a model from the workflow, the form of its training file."""
        return self._get_fitted_state().data_format

    def set_data_format(self, data_format: dict[str, Json]) -> Self:
        """Record `data_format_`, by which the commands read new files for this model.

        Parameters
        ----------
        data_format : dict
            That of another model of the same columns, or one that the workflow made.

        Examples
        --------
        >>> model.set_data_format({"shape": [8]}).data_format_
        {'shape': [8]}
        """
        return self._set_fitted_state(replace(self._get_fitted_state(), data_format=data_format))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted_state")

    # The fitted state

    @classmethod
    def _from_arrays(cls, arrays: Mapping[str, ArrayLike]) -> Self:
        checked, sizes = check_parameters(arrays, cls._MODEL_CLASS.PARAMETERS)
        schema = Schema(sizes.pop("n_pixels"))
        return (
            cls()
            .set_params(**sizes)
            ._set_fitted_state(FittedState(schema, TrainingState(checked, schema.layer)))
        )

    @classmethod
    def _from_file_contents(cls, arrays: Arrays, metadata: Metadata) -> Self:
        fitted_state = FittedState.from_file(
            check_parameters(arrays, cls._MODEL_CLASS.PARAMETERS)[0],
            arrays,
            metadata,
            cls._SETTINGS_CLASS,
        )
        params = {name: deserialize_value(value) for name, value in metadata["params"].items()}
        return cls().set_params(**params)._set_fitted_state(fitted_state)

    def _set_fitted_state(self, fitted_state: FittedState) -> Self:
        """The one place where fitted attributes are set."""
        state, names = fitted_state.state, fitted_state.schema.names
        for name, array in state.arrays.items():
            setattr(self, f"{name}_", array)
        self.settings_ = dict(vars(state.settings)) if state.settings else None
        self.history_, self.n_updates_ = state.history, state.n_updates
        self.backend_, self.slow_code_ = state.backend, fitted_state.slow_code
        self.n_features_in_, self._fitted_state = fitted_state.schema.n_columns, fitted_state
        self.__dict__.pop("feature_names_in_", None)
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        return self

    def _get_fitted_state(self) -> FittedState:
        """With the parameters as they stand, since a user may have replaced one."""
        arrays = self.arrays_
        if any(
            arrays[name] is not array for name, array in self._fitted_state.state.arrays.items()
        ):
            return replace(
                self._fitted_state, state=replace(self._fitted_state.state, arrays=arrays)
            )
        return self._fitted_state

    def _bind_model(self, n_rows: int, n_steps: float = 1) -> BoundModel:
        """On the device that suits so many steps on so many rows."""
        arrays, state = self.arrays_, self._fitted_state.state
        device = self._select_device(n_rows * count_weights(arrays), n_steps)
        return BoundModel(self._MODEL_CLASS, arrays, device, state.layer, state.strata)

    def _get_mixture(self, model: BoundModel) -> Mixture:
        state = self._fitted_state.state
        if state.clusters is not None:
            return state.clusters
        return guess_mixture(
            model, state.marginals.logits if state.marginals else model.arrays["alpha"]
        )

    def _create_posterior(
        self,
        rows: Rows,
        n_steps: int,
        rng: np.random.Generator | None = None,
        flip_rate: float = 0,
    ) -> Posterior:
        """With no generator, its answers depend on nothing but the model and the rows."""
        needs_chains = rows.observed is not None or flip_rate > 0
        model = self._bind_model(len(rows), n_steps if needs_chains else 1)
        rng = rng or np.random.default_rng(0)
        return Posterior(model, lambda: self._get_mixture(model), rng, n_steps, flip_rate)

    # Settings and input

    def _validate_settings(self) -> UserSettings:
        values = {field.name: getattr(self, field.name) for field in fields(self._SETTINGS_CLASS)}
        return validate(self._SETTINGS_CLASS, values)

    def _validate_option(self, name: str) -> Any:
        return validate(self.__dataclass_fields__[name].type, getattr(self, name), name=name)

    def _create_rng(self, random_state: RandomState = None) -> np.random.Generator:
        return np.random.default_rng(self._get_seed(random_state))

    def _get_seed(self, random_state: RandomState = None) -> int:
        root = root_seed(self.random_state if random_state is None else random_state)
        return seed_for(root, Purpose.SAMPLING)

    def _select_device(self, flop_count: int, n_steps: float = np.inf) -> Device:
        trial = DeviceTrial(self._MODEL_CLASS, self._SETTINGS_CLASS)
        backend, n_threads = self._validate_option("backend"), self._validate_option("n_threads")
        return select_device(backend, n_threads, flop_count, trial, n_steps)

    def _check_table(self, X: ArrayLike) -> Table:
        """Held to the columns of training."""
        check_is_fitted(self)
        self._fitted_state.schema.check_names(table := to_table(X))
        has_names = all(isinstance(name, str) for name in getattr(table, "columns", [0]))
        validate_data(
            self,
            table if has_names else np.empty((1, table.shape[1])),
            reset=False,
            skip_check_array=True,
        )
        return table

    def _encode(self, table: Table, schema: Schema | None = None, name: str = "X") -> Rows:
        options = (
            self._validate_option("threshold"),
            self._validate_option("handle_unknown") == "ignore",
        )
        return (schema or self._fitted_state.schema).encode(table, *options, name)

    def _encode_discrete(self, table: Table, method: str) -> Rows:
        if not (rows := self._encode(table)).is_binary:
            raise InputError(
                f"{method} needs bits, 0 or 1, but X has values in between. Pass `X > 0.5`, "
                "draw bits with `rng.random(X.shape) < X`, or give the model a `threshold`."
            )
        return rows


def get_output_dtype(X: ArrayLike) -> type[np.floating]:
    dtypes = getattr(X, "dtypes", None) if hasattr(X, "columns") else None
    dtypes = [getattr(X, "dtype", None)] if dtypes is None else dtypes
    return np.float32 if all(str(dtype).lower() == "float32" for dtype in dtypes) else np.float64
