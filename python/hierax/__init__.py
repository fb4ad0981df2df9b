"""Solves huge dense kernel systems, to a tolerance that is checked.

    solver = hierax.Solver(points, hierax.Builtin("matern32", length=0.1, nugget=0.01))
    x = solver.solve(b)
"""

from ._errors import (
    AccuracyError,
    ArgumentError,
    Error,
    IndefiniteError,
    KernelError,
    OutOfMemoryError,
    SingularError,
)
from ._kernels import Builtin, Callback, Points
from ._native import VERSION
from ._process import GaussianProcess
from ._session import World, world
from ._solver import Prediction, Report, Solver
from ._spline import RBFInterpolator
from ._surface import Capacitance, Hard, Scattering, capacitance, scatter

__version__ = VERSION
__all__ = [
    "AccuracyError",
    "ArgumentError",
    "Builtin",
    "Callback",
    "Capacitance",
    "Error",
    "Hard",
    "GaussianProcess",
    "IndefiniteError",
    "KernelError",
    "OutOfMemoryError",
    "Points",
    "Prediction",
    "RBFInterpolator",
    "Report",
    "Scattering",
    "SingularError",
    "Solver",
    "World",
    "capacitance",
    "scatter",
    "world",
]
