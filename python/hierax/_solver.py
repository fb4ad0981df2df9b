"""The solver."""

from __future__ import annotations

import cmath
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, Cloud, choice, column_count, columns, numbers, positive
from ._errors import ArgumentError
from ._kernels import BoundKernel, Kernel
from ._session import Handle, exclusive

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

Operation = Literal["plain", "transpose", "adjoint"]
_OPERATIONS = ("plain", "transpose", "adjoint")
_METHODS = ("auto", "direct", "iterative")
_CHECKS = ("auto", "all", "sampled")
_TRANSPORTS = ("auto", "p2p", "shared", "collective")


class Prediction(NamedTuple):
    mean: Array
    variance: Array


@dataclass(frozen=True)
class Report:
    """What a solver has done so far. The residual, method and iterations are the latest."""

    unknowns: int
    threads: int
    method: str
    iterations: int
    factorizations: int
    residual: float
    factor_bytes: int
    operator_bytes: int
    seconds: dict[str, float]  #: on this rank, by phase


def report_of(fields: dict[str, Any]) -> Report:
    names = {choice("method", name, "METHOD_", _METHODS): name for name in _METHODS}
    named: dict[str, Any] = {**fields, "method": names[fields["method"]]}
    return Report(**named)


class Solver(Handle):
    """The matrix A of a kernel between points. Work is done when it is first needed, and kept.

    `points` has a row of 1 to 3 coordinates for each point. `tolerance` bounds |b - A x| / |b|.
    `noise` adds a variance for each point to a built-in kernel's diagonal. `radii` are those of the
    points' supports, and `payloads` has a row for each point that a callback gets back.
    `progress` is called with a phase's name and the fraction of it that is done.

    Under mpiexec each rank passes its own points and the rows that go with them, and all call the
    same methods in the same order. `comm`, of mpi4py, restricts that to its ranks.
    """

    def __init__(
        self,
        points: ArrayLike,
        kernel: Kernel,
        *,
        tolerance: float = 1e-6,
        method: Literal["auto", "direct", "iterative"] = "auto",
        check: Literal["auto", "all", "sampled"] = "auto",
        transport: Literal["auto", "p2p", "shared", "collective"] = "auto",
        threads: int | None = None,
        noise: ArrayLike | None = None,
        radii: ArrayLike | None = None,
        payloads: ArrayLike | None = None,
        progress: Callable[[str, float], object] | None = None,
        comm: Any = None,
    ):
        self._has_noise = noise is not None
        self._progress = progress
        with self._opening(comm) as session:
            with session.agreement():
                self._cloud = _cloud_of(points, radii, payloads, noise)
                self._kernel = BoundKernel(kernel, self._cloud, self._has_noise)
                options = (
                    float(positive("tolerance", tolerance)),
                    choice("method", method, "METHOD_", _METHODS),
                    choice("check", check, "CHECK_", _CHECKS),
                    choice("transport", transport, "TRANSPORT_", _TRANSPORTS),
                    0 if threads is None else int(positive("threads", threads)),
                    progress,
                )
            with session.agreement():
                _native.create(session.native, self._cloud.native, self._kernel.native, options)

    @property
    def rows(self) -> int:
        """The number of unknowns on this rank."""
        return self._cloud.count * self._kernel.unknowns

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._kernel.dtype

    @property
    def report(self) -> Report:
        with exclusive():
            return report_of(_native.report(self._handle()))

    def set_kernel(self, kernel: Kernel) -> None:
        """Replaces the kernel, or announces that a callback's entries changed. Keeps the tree."""
        with self._collective() as handle:
            with self._session.agreement():
                bound = BoundKernel(kernel, self._cloud, self._has_noise)
            _native.set_kernel(handle, bound.native)
            self._kernel = bound

    def solve(self, b: ArrayLike, operation: Operation = "plain") -> Array:
        """The x of A x = b, for a vector or for each column of a matrix."""
        return self._apply(_native.solve, "b", b, operation)

    def multiply(self, x: ArrayLike, operation: Operation = "plain") -> Array:
        """A x, for a vector or for each column of a matrix."""
        return self._apply(_native.multiply, "x", x, operation)

    def __matmul__(self, x: ArrayLike) -> Array:
        return self.multiply(x)

    def sample(self, z: ArrayLike) -> Array:
        """G z, where A = G G^H. If z is white noise, each column has covariance A."""
        with self._collective() as handle:
            with self._session.agreement():
                z = columns("z", z, self.rows, self.dtype)
                y = np.empty_like(z)
            _native.sample(handle, column_count(z), z.T, y.T)
        return y

    def logdet(self) -> float:
        """log |det A|. Call it before `solve`, which then uses the same factorization."""
        return self.slogdet()[1]

    def slogdet(self) -> tuple[complex, float]:
        """The determinant's sign and the log of its modulus, as numpy.linalg.slogdet gives them."""
        with self._collective() as handle:
            log_modulus, phase = _native.logdet(handle)
        sign = cmath.rect(1, phase)
        return sign if self.dtype.kind == "c" else float(round(sign.real)), log_modulus

    def evaluate(
        self,
        targets: ArrayLike,
        x: ArrayLike,
        *,
        radii: ArrayLike | None = None,
        payloads: ArrayLike | None = None,
    ) -> Array:
        """K x, where K is the kernel between the targets and the solver's points."""
        with self._collective() as handle:
            with self._session.agreement():
                cloud = self._targets(targets, radii, payloads)
                x = columns("x", x, self.rows, self.dtype)
                y = np.empty((cloud.count * self._kernel.unknowns, *x.shape[1:]), self.dtype, "F")
            _native.evaluate(handle, cloud.native, column_count(x), x.T, y.T)
        return y

    def predict(
        self,
        targets: ArrayLike,
        values: ArrayLike,
        *,
        prior_variance: ArrayLike | None = None,
        radii: ArrayLike | None = None,
        payloads: ArrayLike | None = None,
    ) -> Prediction:
        """The mean and variance at the targets of a noise-free Gaussian field of prior mean zero.

        `values` were observed at the solver's points. A callback needs `prior_variance`: its value
        between a target and itself, without noise.
        """
        with self._collective() as handle:
            with self._session.agreement():
                cloud = self._targets(targets, radii, payloads)
                forms = np.empty(cloud.count * self._kernel.unknowns)
                given = self._kernel.prior_variance if prior_variance is None else prior_variance
                if given is None:
                    raise ArgumentError("only a built-in covariance can do without prior_variance")
                prior = np.broadcast_to(numbers("prior_variance", given, float), forms.shape)
            _native.quadratic_forms(handle, cloud.native, forms)
        mean = self.evaluate(targets, self.solve(values), radii=radii, payloads=payloads)
        return Prediction(mean, np.maximum(prior - forms, 0))

    def operator(self) -> LinearOperator:
        """A as a SciPy LinearOperator."""
        return self._linear_operator(self.multiply)

    def inverse(self) -> LinearOperator:
        """The inverse of A as a SciPy LinearOperator."""
        return self._linear_operator(self.solve)

    def _linear_operator(self, apply: Callable[[ArrayLike, Operation], Array]) -> LinearOperator:
        from scipy.sparse.linalg import LinearOperator

        if self._session.size > 1:
            raise ArgumentError("SciPy's solvers need whole vectors, and so a single rank")

        def plain(x: Array) -> Array:
            return apply(x, "plain")

        def adjoint(x: Array) -> Array:
            return apply(x, "adjoint")

        return LinearOperator((self.rows, self.rows), plain, adjoint, plain, self.dtype, adjoint)

    def _apply(
        self,
        call: Callable[[object, int, int, Array], None],
        name: str,
        vectors: ArrayLike,
        operation: Operation,
    ) -> Array:
        with self._collective() as handle:
            with self._session.agreement():
                code = choice("operation", operation, "", _OPERATIONS)
                result = columns(name, vectors, self.rows, self.dtype)
            call(handle, code, column_count(result), result.T)
        return result

    def _targets(
        self, points: ArrayLike, radii: ArrayLike | None, payloads: ArrayLike | None
    ) -> Cloud:
        cloud = _cloud_of(points, radii, payloads, 0 if self._has_noise else None)
        if cloud.dimension != self._cloud.dimension:
            raise ArgumentError(
                f"the targets have dimension {cloud.dimension}, "
                f"but the points have {self._cloud.dimension}"
            )
        theirs, ours = cloud.payload_type, self._cloud.payload_type
        if (theirs is None) != (ours is None) or theirs != ours:
            raise ArgumentError(f"the targets' payloads are {theirs}, but the points' are {ours}")
        return cloud


def _cloud_of(
    points: ArrayLike, radii: ArrayLike | None, payloads: ArrayLike | None, noise: ArrayLike | None
) -> Cloud:
    """A built-in kernel takes each point's noise as its payload."""
    if noise is not None:
        if payloads is not None:
            raise ArgumentError("give noise or payloads, not both")
        payloads = Cloud(points, None, None).one_a_point("noise", noise)
        if not np.all(payloads >= 0):
            raise ArgumentError("noise must not be negative or NaN")
    return Cloud(points, radii, payloads)
