"""Splines of radial basis functions."""

from __future__ import annotations

import operator
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, numbers, positive
from ._errors import ArgumentError
from ._model import Columns, Covariance, Problem, Settings, Shell, options_of, table_of


class RBFInterpolator(Shell):
    """The spline through the values `d` at the points `y`, as SciPy's class of this name gives it.

    `y` has a row of 1 to 3 coordinates for each point, and `d` an array of any shape, real or
    complex. The kernels are linear, thin_plate_spline, cubic and quintic, and, with an `epsilon`
    that multiplies distances, multiquadric, inverse_multiquadric, inverse_quadratic and gaussian.
    `smoothing`, one for all points or for each, is added to the diagonal. `degree` is that of the
    polynomial tail, or -1 for none. There are no `neighbors`: every point counts.

    `tolerance`, `threads` and `comm` are as for Solver, and so is the use of several ranks.
    """

    def __init__(
        self,
        y: ArrayLike,
        d: ArrayLike,
        neighbors: None = None,
        smoothing: ArrayLike = 0.0,
        kernel: str = "thin_plate_spline",
        epsilon: float | None = None,
        degree: int | None = None,
        *,
        tolerance: float | None = None,
        threads: int | None = None,
        comm: Any = None,
    ):
        def pose() -> Problem:
            if neighbors is not None:
                raise ArgumentError("there are no neighbors: the spline takes in every point")
            least = _native.least_degree(kernel)
            self.degree = max(least, 0) if degree is None else operator.index(degree)
            if -1 < self.degree < least:
                warnings.warn(f"below degree {least}, {kernel} may have no spline", stacklevel=5)
            table = table_of(y)
            values = self._flatten(d, len(table))
            columns = Columns(table.shape[1])
            scale = 0 if epsilon is None else positive("epsilon", epsilon)
            is_even = np.ndim(smoothing) == 0
            nugget = float(numbers("smoothing", smoothing, float)) if is_even else 0
            covariance = Covariance(nugget=nugget)
            return Problem(
                columns,
                columns.sites(table, None if is_even else smoothing),
                values.shape[1],
                values.tobytes(order="F"),
                Settings(kernel, True, covariance, not is_even, scale, degree=self.degree),
                options_of(tolerance, threads),
            )

        self.kernel, self.smoothing, self.comm = kernel, smoothing, comm
        self.epsilon = 1.0 if epsilon is None else epsilon
        self.report = self._adopt(pose).report

    def __call__(self, x: ArrayLike) -> Array:
        """The spline at the points, with the shape (len(x), ...) of `d`."""
        return self._unflatten(self._model().means(x))

    def gradient(self, x: ArrayLike) -> Array:
        """Its derivatives, along a further last axis. The cusp of `linear` at a point adds none."""
        return np.stack([self._unflatten(along) for along in self._model().gradients(x)], axis=-1)

    def _flatten(self, d: ArrayLike, rows: int) -> Array:
        self.d_dtype = complex if np.iscomplexobj(d) else float
        values = numbers("d", d, self.d_dtype)
        if values.shape[:1] != (rows,):
            raise ArgumentError(f"d must have {rows} rows, not the shape {values.shape}")
        self.d_shape = values.shape[1:]
        return np.ascontiguousarray(values.reshape(rows, int(np.prod(self.d_shape)))).view(float)

    def _unflatten(self, values: Array) -> Array:
        flat: Array = np.ascontiguousarray(values).view(self.d_dtype)
        return flat.reshape(len(values), *self.d_shape)
