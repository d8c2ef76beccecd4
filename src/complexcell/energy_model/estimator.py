"""The model of identities and attributes, as a scikit-learn estimator."""

import math
import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from complexcell.energy_model.inference import attribute_posterior
from complexcell.energy_model.learning import Parameters, Posterior, infer, learn
from complexcell.errors import InputError
from complexcell.estimators.frames import checked_array
from complexcell.estimators.serialization import read_model, write_model
from complexcell.files import StrPath
from complexcell.seeding import RandomState, root_seed
from complexcell.validation import Count, Real, Whole, validate

N_IDENTITIES = 24
MIN_VARIANCE_SHARE = 1e-6  # of the first component's. Below it lies float32's rounding.
_SAVED = ("weights", "mean", "components", "scales", "noise_var", "attribute_var", "prior")


@dataclass(eq=False, repr=False)
class IdentityModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Berkes, Turner and Sahani's identities and attributes, learnt from real values by EM.

    A patch is y = sum_k b_k W_k a_k + noise. The identity b_k is 0 or 1, and says whether a feature
    is present. Its attributes a_k are Gaussian, and say how it looks. The weights are orthonormal,
    so inference and the likelihood are exact.

    Every method takes `X` as patches, of shape (n_rows, n_pixels), or as clips, of shape
    (n_rows, n_frames, n_pixels). The frames of a clip share their identities.

    Parameters
    ----------
    n_identities : int, optional
        By default 24, or as many as there is room for. All their attributes together cannot
        outnumber the pixels, or `n_whitened`.
    n_attributes : int, default=2
        The attributes of each identity.
    n_whitened : int, optional
        Model this many principal components of the patches, each scaled to variance 1. Patches of
        photographs need this. By default the pixels are modelled as they are, with a mean of 0.
    max_iter : int, default=300
        The most steps of EM. With 0, the model keeps its random start.
    tol : float, default=1e-4
        EM stops when a step gains less than this, in nats a frame.
    random_state : int, generator or None, default=None
        Seeds the start, and by default `sample`. None follows NumPy's global seed.

    Attributes
    ----------
    filters_ : ndarray of shape (n_identities, n_attributes, n_pixels)
        The weights, with the whitening folded in, so that they act on `X - mean_`.
    weights_ : ndarray of shape (n_identities, n_attributes, n_inputs)
        The orthonormal weights. The inputs are `(X - mean_) @ components_.T / scales_`.
    mean_, components_, scales_ : ndarray
        The whitening. Without `n_whitened`, they change nothing.
    noise_var_, attribute_var_, prior_ : float
        The two variances, and P(b = 1). All identities share them.
    history_ : list of float
        The log-likelihood of the training data, in nats a frame, at the start and after each step.
        It never falls.
    n_iter_ : int
        The steps that EM took.

    Examples
    --------
    >>> import numpy as np
    >>> from complexcell.energy_model import IdentityModel, sample
    >>> Y = sample(5000, np.eye(6)[:, :2], attribute_var=9, prior=0.3, random_state=0).Y
    >>> model = IdentityModel(1, random_state=0).fit(Y)
    >>> round(model.prior_, 1), round(model.attribute_var_), round(model.noise_var_)
    (0.3, 9, 1)
    >>> model.transform([[9, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 9]]).round(1)
    array([[1.],
           [0.]])
    """

    n_identities: Count | None = None
    n_attributes: Count = 2
    n_whitened: Count | None = None
    max_iter: Whole = 300
    tol: Annotated[Real, Field(ge=0)] = 1e-4
    random_state: RandomState = None

    name = "identities"

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from scratch. A fit that fails or is interrupted leaves the model as it was.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_pixels) or (n_rows, n_frames, n_pixels)
            Patches or clips. Learning is about twice as quick in float32.
        y : None
            Ignored.

        Returns
        -------
        self

        Examples
        --------
        >>> clips = np.random.default_rng(0).laplace(size=(500, 4, 8))
        >>> IdentityModel(3, tol=0.01).fit(clips).filters_.shape
        (3, 2, 8)
        """
        before = vars(self).copy()
        try:
            return self._fit(self._clips(X, reset=True), **self._settings())
        except BaseException:
            self.__dict__ = before
            raise

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The probability that each identity is present, P(b = 1 | y).

        Parameters
        ----------
        X : array-like of shape (n_rows, n_pixels) or (n_rows, n_frames, n_pixels)

        Returns
        -------
        probabilities : ndarray of shape (n_rows, n_identities)

        Examples
        --------
        >>> model = IdentityModel(3, max_iter=0).fit(np.eye(8))
        >>> model.transform(np.ones((5, 4, 8))).shape
        (5, 3)
        """
        return expit(self.hidden_log_odds(X))

    def hidden_log_odds(self, X: ArrayLike) -> np.ndarray:
        """The log-odds of each identity, by equation 13.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_pixels) or (n_rows, n_frames, n_pixels)

        Returns
        -------
        log_odds : ndarray of shape (n_rows, n_identities)

        Examples
        --------
        >>> model = IdentityModel(3, max_iter=0).fit(np.eye(8))
        >>> bool((model.hidden_log_odds(np.zeros((1, 8))) < 0).all())
        True
        """
        return self._infer(X).log_odds

    def attribute_means(self, X: ArrayLike) -> np.ndarray:
        """The mean of each attribute, given that its identity is present.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_pixels) or (n_rows, n_frames, n_pixels)

        Returns
        -------
        means : ndarray of shape (n_rows, n_identities, n_attributes)
            For clips, the frames come second.

        Examples
        --------
        >>> model = IdentityModel(3, max_iter=0).fit(np.eye(8))
        >>> model.attribute_means(np.ones((5, 4, 8))).shape
        (5, 4, 3, 2)
        """
        frames = np.concatenate(self._whiten(self._clips(X)))
        W = np.concatenate(self.weights_).T
        means = attribute_posterior(frames, W, self.noise_var_, self.attribute_var_).mean
        return means.reshape(*np.shape(X)[:-1], *self.weights_.shape[:2])

    def log_likelihood(self, X: ArrayLike) -> np.ndarray:
        """The exact log-density of each patch or clip. `score_samples` is another name for it.

        With `n_whitened`, it is the density of `X @ components_.T`, the part that the model keeps.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_pixels) or (n_rows, n_frames, n_pixels)

        Returns
        -------
        log_likelihood : ndarray of shape (n_rows,)
            In nats.

        Examples
        --------
        >>> model = IdentityModel(3, max_iter=0).fit(np.eye(8))
        >>> model.log_likelihood(np.ones((5, 4, 8))).shape
        (5,)
        """
        posterior = self._infer(X)
        return posterior.log_likelihood - posterior.outputs.shape[1] * np.log(self.scales_).sum()

    score_samples = log_likelihood

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean of `log_likelihood`.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_pixels) or (n_rows, n_frames, n_pixels)
        y : None
            Ignored.

        Returns
        -------
        score : float

        Examples
        --------
        >>> model = IdentityModel(3, max_iter=0).fit(np.eye(8))
        >>> model.score(np.eye(8)) > model.score(9 * np.eye(8))
        True
        """
        return float(self.log_likelihood(X).mean())

    def sample(
        self, n_rows: int, n_frames: int | None = None, random_state: RandomState = None
    ) -> np.ndarray:
        """Draw patches or clips from the model.

        Parameters
        ----------
        n_rows : int
        n_frames : int, optional
            Draw clips of this length.
        random_state : int or generator, optional
            Overrides the model's.

        Returns
        -------
        samples : ndarray of shape (n_rows, n_pixels) or (n_rows, n_frames, n_pixels)

        Examples
        --------
        >>> model = IdentityModel(3, max_iter=0).fit(np.eye(8))
        >>> model.sample(5).shape, model.sample(5, n_frames=4).shape
        ((5, 8), (5, 4, 8))
        """
        check_is_fitted(self)
        n_rows = validate(Count, n_rows, name="n_rows")
        length = validate(Count | None, n_frames, name="n_frames") or 1
        seed = root_seed(self.random_state if random_state is None else random_state)
        rng, shape = np.random.default_rng([seed, 1]), self.weights_.shape[:2]
        is_present = rng.random((n_rows, 1, shape[0], 1)) < self.prior_
        attributes = rng.normal(0, math.sqrt(self.attribute_var_), (n_rows, length, *shape))
        means = np.tensordot(is_present * attributes, self.weights_)
        inputs = rng.normal(means, math.sqrt(self.noise_var_))
        clips = (inputs * self.scales_) @ self.components_ + self.mean_
        return clips if n_frames else clips[:, 0]

    def save(self, path: StrPath) -> None:
        """Write the model as an NPZ file with no pickle, which `IdentityModel.load` opens.

        The file's array `filters` is identities x attributes x side x side, for square patches.

        Parameters
        ----------
        path : str or path-like
            The file is written to exactly this path, whole or not at all.

        Examples
        --------
        >>> IdentityModel(3, max_iter=0).fit(np.eye(16)).save("identities.npz")
        >>> np.load("identities.npz")["filters"].shape
        (3, 2, 4, 4)
        """
        filters, side = self.filters_, math.isqrt(self.n_features_in_)
        if side**2 == self.n_features_in_:
            filters = filters.reshape(*filters.shape[:2], side, side)
        seed = int(self.random_state) if isinstance(self.random_state, Integral) else None
        metadata = {
            "model": self.name,
            "params": self._settings() | {"random_state": seed},
            "history": self.history_,
            "feature_names": list(getattr(self, "feature_names_in_", [])),
        }
        arrays = {name: getattr(self, f"{name}_") for name in _SAVED}
        write_model(path, arrays | {"filters": filters}, metadata)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open a model that `save` or the workflow wrote.

        Parameters
        ----------
        path : str or path-like

        Returns
        -------
        model : IdentityModel

        Examples
        --------
        >>> IdentityModel(3, max_iter=0).fit(np.eye(16)).save("identities.npz")
        >>> IdentityModel.load("identities.npz").filters_.shape
        (3, 2, 16)
        """
        arrays, metadata = read_model(path)
        if metadata["model"] != cls.name:
            raise InputError(f"{path} holds another kind of model. Open it with complexcell.load.")
        model = cls(**metadata["params"])
        for name in _SAVED:
            setattr(model, f"{name}_", arrays[name] if arrays[name].ndim else float(arrays[name]))
        model.history_, model.n_features_in_ = metadata["history"], len(model.mean_)
        if metadata["feature_names"]:
            model.feature_names_in_ = np.array(metadata["feature_names"], dtype=object)
        return model

    @property
    def filters_(self) -> np.ndarray:
        check_is_fitted(self)
        return (self.weights_ / self.scales_) @ self.components_

    @property
    def n_iter_(self) -> int:
        return len(self.history_) - 1

    @property
    def _n_features_out(self) -> int:
        return len(self.weights_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _fit(
        self,
        clips: np.ndarray,
        n_identities: int | None,
        n_attributes: int,
        n_whitened: int | None,
        max_iter: int,
        tol: float,
    ) -> Self:
        n_inputs = n_whitened or clips.shape[2]
        n_identities = n_identities or min(max(n_inputs // n_attributes, 1), N_IDENTITIES)
        if n_identities * n_attributes > n_inputs:
            raise InputError(
                f"{n_identities} identities of {n_attributes} attributes need "
                f"{n_identities * n_attributes} inputs, but "
                f"{'n_whitened' if n_whitened else 'n_features'}={n_inputs}."
            )
        if not clips.any():
            raise InputError("X holds nothing but zeros.")
        self.mean_, self.components_, self.scales_ = _whitening(clips, n_whitened)
        rng = np.random.default_rng(root_seed(self.random_state))
        shape = n_identities, n_attributes
        fitted, history, has_converged = learn(self._whiten(clips), shape, max_iter, tol, rng)
        self.weights_, self.noise_var_, self.attribute_var_, self.prior_ = fitted
        self.history_ = [score - float(np.log(self.scales_).sum()) for score in history]
        if max_iter and not has_converged:
            message = f"EM has not converged after {max_iter} steps. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _settings(self) -> dict[str, Any]:
        return {
            name: validate(field.type, getattr(self, name), name=name)
            for name, field in self.__dataclass_fields__.items()
            if name != "random_state"
        }

    def _clips(self, X: ArrayLike, reset: bool = False) -> np.ndarray:
        """A patch is a clip of one frame."""
        if not reset:
            check_is_fitted(self)
        shape = X.shape if hasattr(X, "shape") else np.asarray(X).shape
        if len(shape) > 3:
            raise InputError(
                f"X has the shape {shape}. Flatten each patch, to rows x pixels or to rows x "
                "frames x pixels."
            )
        frames = np.reshape(X, (-1, shape[2])) if len(shape) == 3 else X
        x = checked_array(self, frames, reset=reset, dtype=[np.float64, np.float32])
        return x.reshape(shape[0], -1, x.shape[1])

    def _whiten(self, clips: np.ndarray) -> np.ndarray:
        matrix = (self.components_.T / self.scales_).astype(clips.dtype)
        frames = clips.reshape(-1, clips.shape[2]) - self.mean_.astype(clips.dtype)
        return (frames @ matrix).reshape(*clips.shape[:2], -1)

    def _infer(self, X: ArrayLike) -> Posterior:
        inputs = self._whiten(self._clips(X))
        fitted = Parameters(self.weights_, self.noise_var_, self.attribute_var_, self.prior_)
        return infer(inputs, fitted)


def _whitening(clips: np.ndarray, n_kept: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the principal components, and the standard deviation along each."""
    frames, n_pixels = clips.reshape(-1, clips.shape[2]), clips.shape[2]
    if n_kept is None:
        return np.zeros(n_pixels), np.eye(n_pixels), np.ones(n_pixels)
    mean, n_varying = frames.mean(axis=0, dtype=np.float64), 0
    if np.ptp(frames, axis=0).any():
        # This solver is by far the quickest, but loses its precision unless the data are centred.
        pca = PCA(svd_solver="covariance_eigh").fit(frames - mean.astype(frames.dtype))
        variances = pca.explained_variance_.astype(np.float64)
        n_varying = int((variances > MIN_VARIANCE_SHARE * variances[0]).sum())
    if n_varying < n_kept:
        raise InputError(
            f"The patches vary in only {n_varying} directions, so {n_kept} cannot be whitened. "
            "They are too few, or too plain."
        )
    return mean, pca.components_[:n_kept].astype(np.float64), np.sqrt(variances[:n_kept])
