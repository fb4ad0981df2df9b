"""Gaussian-process regression."""

from __future__ import annotations

import math
import operator
import sys
from dataclasses import replace
from typing import Any, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, numbers, positive
from ._errors import ArgumentError
from ._estimator import Regressor
from ._kernels import one_an_axis
from ._model import Columns, Covariance, Model, Problem, Settings, Shell, options_of, table_of
from ._solver import Prediction

_PARAMETERS = ("length", "variance", "nugget", "smoothness", "angle")
_SMOOTHNESS = {"exponential": 0.5, "matern32": 1.5, "matern52": 2.5, "gaussian": math.inf}


class GaussianProcess(Shell, Regressor):
    """A scikit-learn regressor: values are a trend, plus a field, plus noise of variance `nugget`.

    `kernel` is exponential, matern32, matern52, gaussian, or matern of any `smoothness`. `fit`
    maximizes the likelihood, or with `reml` the restricted one, over all parameters that are not
    named in `fixed`. Values that are given are where it starts; with no `length` it searches all
    scales. `anisotropic`, or a sequence of lengths, gives each axis its own. `angle` turns the
    first two counterclockwise, in degrees, and `rotated` fits it.

    The columns of X that `trend` lists are covariates, and the other 1 to 3 are coordinates: on the
    `sphere`, longitude and latitude, with lengths in km. The trend is a polynomial of `degree` in
    the coordinates, or -1 for none, plus a multiple of each covariate.

    `verbose` prints each step of the fit. `tolerance`, `threads` and `comm` are as for Solver, and
    so is the use of several ranks.
    """

    def __init__(
        self,
        kernel: str = "matern32",
        length: float | Sequence[float] | Array | None = None,
        variance: float | None = None,
        nugget: float | None = None,
        smoothness: float | None = None,
        fixed: str | Iterable[str] = (),
        *,
        anisotropic: bool = False,
        angle: float = 0.0,
        rotated: bool = False,
        trend: Sequence[int] = (),
        degree: int = 0,
        sphere: bool = False,
        reml: bool = False,
        verbose: bool = False,
        tolerance: float | None = None,
        threads: int | None = None,
        comm: Any = None,
    ):
        self.kernel, self.length, self.variance, self.nugget = kernel, length, variance, nugget
        self.smoothness, self.fixed = smoothness, fixed
        self.anisotropic, self.angle, self.rotated = anisotropic, angle, rotated
        self.trend, self.degree, self.sphere, self.reml = trend, degree, sphere, reml
        self.verbose, self.tolerance, self.threads, self.comm = verbose, tolerance, threads, comm

    def fit(self, X: ArrayLike, y: ArrayLike, noise: ArrayLike | None = None) -> GaussianProcess:
        """Estimates the parameters. `noise` has each value's own variance, beside the nugget."""
        self.__dict__.pop("n_features_in_", None)
        self._describe(self._adopt(lambda: self._pose(table_of(X), y, noise)))
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The mean of trend plus field, and if asked its standard deviation, without the noise."""
        self._require_fit()
        if not return_std:
            return self._model().means(X)[:, 0]
        mean, variance = self._model().moments(X)
        return mean, np.sqrt(variance)

    def sample_y(self, X: ArrayLike, n_samples: int = 1, random_state: Any = 0) -> Array:
        """Joint draws of trend plus field, given the data, with the shape (len(X), n_samples)."""
        self._require_fit()
        is_legacy = isinstance(random_state, np.random.RandomState)
        source = random_state if is_legacy else np.random.default_rng(random_state)
        return self._model().draws(X, n_samples, int.from_bytes(source.bytes(8), "little"))

    def leave_one_out(self) -> Prediction:
        """The mean and variance of each value given the others, its noise included."""
        self._require_fit()
        return self._model().leave_one_out()

    def _pose(self, table: Array, y: ArrayLike, noise: ArrayLike | None) -> Problem:
        values = numbers("y", y, float)
        if values.shape not in ((len(table),), (len(table), 1)):
            raise ArgumentError(f"y must have the shape ({len(table)},), not {values.shape}")
        width = table.shape[1]
        if not all(-width <= operator.index(column) < width for column in self.trend):
            raise ArgumentError(f"trend must list some of the {width} columns, not {self.trend}")
        columns = Columns(width, tuple(self.trend))
        sites = columns.sites(table, noise)
        settings = Settings(
            self.kernel,
            False,
            self._start(sites[1]),
            noise is not None,
            degree=operator.index(self.degree),
            covariates=len(self.trend),
            on_sphere=self.sphere,
            restricted=self.reml,
        )

        def show(covariance: _native.Covariance, height: float) -> None:
            named = _named(Covariance(*covariance), sites[1]).items()
            words = ", ".join(f"{name} {value}" for name, value in named if np.any(value))
            print(f"{words}: log-likelihood {height:.3f}", file=sys.stderr)

        fitting = self._fixed(), self.anisotropic, self.rotated, show if self.verbose else None
        options = options_of(self.tolerance, self.threads)
        return Problem(columns, sites, 1, values.tobytes(), settings, options, fitting)

    def _start(self, dimension: int) -> Covariance:
        def given(name: str) -> float:
            value = getattr(self, name)
            return 0 if value is None else float(positive(name, value))

        several = one_an_axis(self.length, dimension) if np.iterable(self.length) else None
        is_implied = self.smoothness == _SMOOTHNESS.get(self.kernel)
        return Covariance(
            several[0] if several else given("length"),
            several or (0, 0, 0),
            given("variance"),
            self.nugget or 0,
            0 if is_implied else given("smoothness"),
            self.angle,
        )

    def _fixed(self) -> int:
        bits = 0
        for name in [self.fixed] if isinstance(self.fixed, str) else self.fixed:
            bits |= _native.parameter_bit(name)
            is_implied = name.lower() == "smoothness" and self.kernel in _SMOOTHNESS
            if getattr(self, name.lower()) is None and not is_implied:
                raise ArgumentError(f"a {name} that is fixed must be given")
        return bits

    def _describe(self, model: Model) -> None:
        problem, summary = model.problem, model.summary
        covariance, dimension = Covariance(*summary["covariance"]), problem.sites[1]
        settings = problem.settings._replace(covariance=covariance)
        self._problem = model.problem = replace(problem, settings=settings, fitting=None)

        def among(bits: int) -> list[str]:
            return [name for name in _PARAMETERS if _native.parameter_bit(name) & bits]

        fitted = _named(covariance, dimension)
        self.length_, self.variance_ = fitted["length"], covariance.variance
        self.nugget_, self.angle_ = covariance.nugget, covariance.angle
        self.smoothness_ = covariance.smoothness or _SMOOTHNESS[self.kernel.lower()]
        self.log_likelihood_: float = summary["log_likelihood"]
        self.at_bounds_ = tuple(among(summary["at_least"] | summary["at_most"]))
        trend = _trend(summary["coefficients"], settings.covariates)
        self.mean_ = trend.get("mean", 0.0)
        self.polynomial_, self.trend_ = trend["polynomial"], trend["trend"]
        errors = _named(Covariance(*summary["errors"]), dimension)
        self.standard_errors_ = {name: errors[name] for name in among(summary["fitted"])}
        for name, error in _trend(summary["coefficient_errors"], settings.covariates).items():
            if np.size(error) > (name == "polynomial"):
                self.standard_errors_[name] = error
        self.report_ = model.report
        self.n_features_in_ = problem.columns.count


def _named(covariance: Covariance, dimension: int) -> dict[str, Any]:
    named = {name: getattr(covariance, name) for name in _PARAMETERS}
    if covariance.lengths[0] != 0:
        named["length"] = np.array(covariance.lengths[:dimension])
    return named


def _trend(terms: bytes, covariates: int) -> dict[str, Any]:
    values = np.frombuffer(terms).copy()
    polynomial, trend = np.split(values, [len(values) - covariates])
    mean = {"mean": float(polynomial[0])} if len(polynomial) else {}
    return {**mean, "polynomial": polynomial, "trend": trend}
