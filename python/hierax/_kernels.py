"""What gives a matrix its entries: a built-in kernel, or a Python function."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable, Literal, Sequence, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arguments import Array, Cloud, choice, numbers, positive
from ._errors import ArgumentError


@dataclass(frozen=True)
class Builtin:
    """A ready-made kernel of the distance between points, times `variance`.

    Covariances: exponential, matern32, matern52, gaussian, and matern of any `smoothness`
    (default 1.5); `length` may hold one for each axis.
    Potentials, with `diagonal` on the diagonal: laplace, yukawa and helmholtz.
    `nugget` is added to the diagonal. `periods` has a covariance's period along each axis, or 0.
    """

    name: str
    length: float | Sequence[float] | Array = 1.0
    variance: float = 1.0
    nugget: float = 0.0
    diagonal: complex = 0.0
    wavenumber: complex = 0.0
    periods: float | Sequence[float] | Array | None = None
    smoothness: float | None = None


@dataclass(frozen=True, eq=False)
class Points:
    """The rows, or the columns, of a block: one item for each unknown."""

    coordinates: Array  #: of shape (len(self), dimension)
    index: Array  #: the point's place among those of all ranks; targets follow them
    component: Array  #: which of the point's unknowns
    payloads: Array | None

    def __len__(self) -> int:
        return len(self.index)


@dataclass(frozen=True)
class Callback:
    """A kernel whose `entries(rows, columns)` gives an array of shape (len(rows), len(columns)).

    An exception that it raises comes out of the solver's method that was running.

    `smooth` promises that entries between distant points vary smoothly with their coordinates.
    Without it, every entry is compared once with the compressed matrix, in quadratic time.
    """

    entries: Callable[[Points, Points], ArrayLike]
    symmetry: Literal["general", "symmetric", "positive_definite"] = "general"
    dtype: DTypeLike = float  #: float or complex
    unknowns: int = 1  #: at each point
    lengths: Sequence[float] = ()  #: the kernel's scale along each axis, if these differ
    smooth: bool = False
    periods: float | Sequence[float] | Array | None = None  #: along each axis; 0 for none


Kernel = Union[Builtin, Callback, str, Callable[[Points, Points], ArrayLike]]


class Filler:
    """Stands between the library's bytes and a callback's arrays."""

    def __init__(self, kernel: Callback, dtype: np.dtype[Any], cloud: Cloud):
        self.entries = kernel.entries
        self.dtype = dtype
        self.dimension = cloud.dimension
        self.payload_type = cloud.payload_type

    def __call__(self, rows: _native.Points, columns: _native.Points) -> bytes:
        sides = self.unpack(rows), self.unpack(columns)
        block = numbers("the kernel's block", self.entries(*sides), self.dtype)
        shape = len(sides[0]), len(sides[1])
        if block.shape != shape:
            raise ArgumentError(f"the kernel's block must have shape {shape}, not {block.shape}")
        return block.tobytes(order="F")

    def unpack(self, points: _native.Points) -> Points:
        axes, index, component, payloads = points
        return Points(
            np.frombuffer(b"".join(axes[: self.dimension])).reshape(self.dimension, -1).T,
            np.frombuffer(index, np.int64),
            np.frombuffer(component, np.intc),
            None if payloads is None else np.frombuffer(payloads, self.payload_type),
        )


class BoundKernel:
    """A kernel as the library takes it. It must outlive the solver's use of it."""

    def __init__(self, kernel: Kernel, cloud: Cloud, has_noise: bool):
        if isinstance(kernel, str):
            kernel = Builtin(kernel)
        elif callable(kernel):
            kernel = Callback(kernel)
        self.unknowns = 1
        self.prior_variance: float | None = None
        if isinstance(kernel, Builtin):
            self._bind_builtin(kernel, cloud, has_noise)
        elif isinstance(kernel, Callback):
            self._bind_callback(kernel, cloud, has_noise)
        else:
            raise ArgumentError("the kernel must be a name, a function, a Builtin or a Callback")

    def _bind_builtin(self, kernel: Builtin, cloud: Cloud, has_noise: bool) -> None:
        if cloud.payload_type is not None and not has_noise:
            raise ArgumentError("a built-in kernel reads no payloads")
        lengths: Any = kernel.length
        dimension = cloud.dimension
        self.native, is_complex, is_covariance = _native.builtin_kernel(
            kernel.name,
            one_an_axis(lengths if np.ndim(lengths) else [lengths] * dimension, dimension),
            positive("variance", kernel.variance),
            kernel.nugget,
            has_noise,
            kernel.diagonal,
            kernel.wavenumber,
            _periods(kernel.periods, dimension),
            0 if kernel.smoothness is None else positive("smoothness", kernel.smoothness),
        )
        self.dtype: np.dtype[Any] = np.dtype(complex if is_complex else float)
        if is_covariance:
            self.prior_variance = kernel.variance

    def _bind_callback(self, kernel: Callback, cloud: Cloud, has_noise: bool) -> None:
        if has_noise:
            raise ArgumentError("noise is for built-in kernels; give a callback payloads")
        self.dtype = np.dtype(kernel.dtype)
        if self.dtype not in (np.float64, np.complex128):
            raise ArgumentError(f"dtype must be float64 or complex128, not {self.dtype}")
        positive("unknowns", kernel.unknowns)
        self.unknowns = kernel.unknowns
        if not isinstance(kernel.smooth, (bool, np.bool_)):
            raise ArgumentError(f"smooth must be True or False, not {kernel.smooth!r}")
        # The library only borrows the filler, so that the collector sees any cycle through it.
        self._filler = Filler(kernel, self.dtype, cloud)
        self.native = _native.callback_kernel(
            self._filler,
            choice("symmetry", kernel.symmetry, "", ("general", "symmetric", "positive_definite")),
            self.dtype.kind == "c",
            kernel.unknowns,
            one_an_axis(kernel.lengths, cloud.dimension) if len(kernel.lengths) else (0, 0, 0),
            bool(kernel.smooth),
            _periods(kernel.periods, cloud.dimension),
            cloud.native[-1],
        )


def one_an_axis(lengths: Any, dimension: int) -> tuple[float, ...]:
    """Three lengths, of which those beyond the dimension repeat the first."""
    if np.shape(lengths) != (dimension,):
        raise ArgumentError(f"expected a length for each of {dimension} axes, not {lengths}")
    given = tuple(positive("a length", length) for length in lengths)
    return given + given[:1] * (3 - dimension)


def _periods(periods: Any, dimension: int) -> tuple[float, ...]:
    """Three periods, of which those beyond the dimension are 0. One number serves every axis."""
    given = numbers("periods", 0 if periods is None else periods, float)
    if given.shape not in ((), (dimension,)):
        raise ArgumentError(f"expected a period for each of {dimension} axes, not {periods}")
    if not np.all(np.isfinite(given) & (given >= 0)):
        raise ArgumentError(f"a period must be positive, or 0 for none; not {periods}")
    return tuple(np.broadcast_to(given, dimension)) + (0.0,) * (3 - dimension)
