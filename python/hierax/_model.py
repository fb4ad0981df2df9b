"""The library's model, which GaussianProcess and RBFInterpolator share."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Callable, Iterator, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, Cloud, numbers, positive
from ._errors import ArgumentError
from ._session import Handle
from ._solver import Prediction, Report, report_of

Self = TypeVar("Self", bound="Shell")


class Covariance(NamedTuple):
    """As hx_covariance: zero asks for a default."""

    length: float = 0
    lengths: tuple[float, ...] = (0, 0, 0)
    variance: float = 0
    nugget: float = 0
    smoothness: float = 0
    angle: float = 0


class Settings(NamedTuple):
    """As hx_model_settings."""

    kernel: str
    is_spline: bool
    covariance: Covariance
    point_noise: bool = False
    epsilon: float = 0
    mean: float = 0
    degree: int = 0
    covariates: int = 0
    on_sphere: bool = False
    restricted: bool = False


@dataclass(frozen=True)
class Columns:
    """Which of a table's columns are covariates. The others are coordinates."""

    count: int
    covariates: tuple[int, ...] = ()

    def sites(self, table: Array, noise: ArrayLike | None = None) -> _native.Sites:
        if table.shape[1] != self.count:
            raise ArgumentError(f"expected {self.count} column(s), not {table.shape[1]}")
        coordinates = np.delete(table, list(self.covariates), axis=1)
        if not 1 <= coordinates.shape[1] <= 3:
            raise ArgumentError(f"points have 1, 2 or 3 coordinates, not {coordinates.shape[1]}")
        cloud = Cloud(coordinates, None, None)
        return (
            *cloud.native[:3],
            table[:, list(self.covariates)].tobytes(),
            None if noise is None else cloud.one_a_point("noise or smoothing", noise).tobytes(),
        )


def table_of(points: ArrayLike) -> Array:
    table = numbers("the points", points, float)
    if table.ndim not in (1, 2):
        raise ArgumentError(f"the points must have a row each, not the shape {table.shape}")
    return table if table.ndim == 2 else table[:, np.newaxis]


@dataclass(frozen=True)
class Problem:
    """All that a model is made from."""

    columns: Columns
    sites: _native.Sites
    outputs: int
    values: bytes  #: column-major
    settings: Settings
    options: _native.Options
    fitting: _native.Fitting | None = None


def options_of(tolerance: float | None, threads: int | None) -> _native.Options:
    return (
        0 if tolerance is None else float(positive("tolerance", tolerance)),
        0,
        0,
        0,
        0 if threads is None else int(positive("threads", threads)),
        None,
    )


class Model(Handle):
    """Solves at once. `pose` may raise on one rank, and all then do."""

    def __init__(self, pose: Callable[[], Problem], comm: Any):
        with self._opening(comm) as session:
            with session.agreement():
                p = self.problem = pose()
            with session.agreement():
                _native.create_model(
                    session.native, p.sites, p.outputs, p.values, p.settings, p.options
                )
            with session.agreement():
                if p.fitting is not None:
                    _native.fit(session.native, p.fitting)
            with session.agreement():
                self.summary = _native.summarize(session.native)

    @property
    def report(self) -> Report:
        return report_of(self.summary["report"])

    @contextmanager
    def _at(self, points: ArrayLike, width: int) -> Iterator[tuple[object, _native.Sites, Array]]:
        """Also gives room for results: the transpose of `width` columns."""
        with self._collective() as handle:
            with self._session.agreement():
                targets = self.problem.columns.sites(table_of(points))
                results = np.empty((width, targets[0]))
            yield handle, targets, results

    def means(self, points: ArrayLike) -> Array:
        with self._at(points, self.problem.outputs) as (handle, targets, results):
            _native.predict(handle, targets, results, None)
        return results.T

    def moments(self, points: ArrayLike) -> Prediction:
        with self._at(points, 2) as (handle, targets, results):
            _native.predict(handle, targets, results[0], results[1])
        return Prediction(*results)

    def gradients(self, points: ArrayLike) -> Array:
        """By axis, point and output."""
        shape = self.problem.columns.count, self.problem.outputs
        with self._at(points, shape[0] * shape[1]) as (handle, targets, results):
            _native.differentiate(handle, targets, results)
        return results.reshape(*shape, targets[0]).transpose(0, 2, 1)

    def draws(self, points: ArrayLike, count: int, seed: int) -> Array:
        with self._at(points, count) as (handle, targets, results):
            _native.draw(handle, targets, count, seed, results)
        return results.T

    def leave_one_out(self) -> Prediction:
        with self._collective() as handle:
            with self._session.agreement():
                results = np.empty((2, self.problem.sites[0]))
            _native.leave_one_out(handle, results[0], results[1])
        return Prediction(*results)


class Shell:
    """Holds a model. A copy or a pickle keeps only the problem, and solves again when used."""

    comm: Any
    _problem: Problem

    def _adopt(self, pose: Callable[[], Problem]) -> Model:
        self.close()
        model = self.__dict__["_open"] = Model(pose, self.comm)
        self._problem = model.problem
        return model

    def _model(self) -> Model:
        model: Model | None = self.__dict__.get("_open")
        return model or self._adopt(lambda: self._problem)

    def close(self) -> None:
        """Frees the solver, until it is next needed. On one rank the garbage collector does too."""
        if "_open" in self.__dict__:
            self.__dict__.pop("_open").close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, kind: object, exception: object, traceback: object) -> None:
        if "_open" in self.__dict__:
            self.__dict__.pop("_open").__exit__(kind, exception, traceback)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_open"}
