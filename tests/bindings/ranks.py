"""The Python package on three ranks, of which the first has no points."""

import importlib.util
import sys

import numpy as np
import pytest
from dense import assert_close, matern32

import hierax

MATERN = hierax.Builtin("matern32", length=0.2, nugget=0.1)
rng = np.random.default_rng(0)
points, b = rng.random((500, 3)), rng.standard_normal(500)
k = matern32(points, points, 0.2)
a = k + 0.1 * np.eye(500)
x = np.linalg.solve(a, b)

if importlib.util.find_spec("mpi4py"):
    from mpi4py import MPI

    # Ranks 0 and 2 share a solver, and rank 1 has its own.
    comm = MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank % 2)
    mine = slice(comm.rank, None, comm.size)
    try:
        with hierax.Solver(points[mine], MATERN, tolerance=1e-9, comm=comm) as solver:
            assert_close(solver.solve(b[mine]), x[mine])
        print("solved on a communicator of mpi4py")
    except hierax.ArgumentError as error:
        assert "mpi4py runs on" in str(error)
        sys.exit(0)

rank, size = hierax.world()
assert size == 3
mine = [slice(0), slice(150), slice(150, None)][rank]


def fails_on_rank_one(*sides):
    if rank == 1:
        raise KeyError
    return matern32(sides[0].coordinates, sides[1].coordinates, 0.2)


with pytest.raises(hierax.Error, match="positive" if rank == 2 else "another rank"):
    hierax.Solver(points[mine], MATERN, tolerance=0 if rank == 2 else 1e-6)

with hierax.Solver(points[mine], MATERN, tolerance=1e-9, method="direct") as solver:
    with pytest.raises(hierax.Error, match="shape" if rank == 1 else "another rank"):
        solver.solve(b if rank == 1 else b[mine])
    with pytest.raises(KeyError if rank == 1 else hierax.KernelError):
        solver.set_kernel(fails_on_rank_one)
        solver.solve(b[mine])
    solver.set_kernel(MATERN)
    assert_close(solver.logdet(), np.linalg.slogdet(a)[1])
    assert_close(solver.solve(b[mine]), x[mine])
    mean, variance = solver.predict(points[rank::50], b[mine])
    assert_close(mean, (k @ x)[rank::50])
    assert_close(variance, np.diag(k - k @ np.linalg.solve(a, k))[rank::50])

with hierax.GaussianProcess("matern32", 0.2, 1, 0.1, fixed=("length", "variance", "nugget")) as gp:
    with pytest.raises(hierax.Error, match="shape" if rank == 1 else "another rank"):
        gp.fit(points[mine], b if rank == 1 else b[mine])
    gp.set_params(degree=-1).fit(points[mine], b[mine])
    assert_close(gp.predict(points[rank::50]), (k @ x)[rank::50])
    assert_close(gp.leave_one_out().variance, 1 / np.diag(np.linalg.inv(a))[mine])

with hierax.RBFInterpolator(points[mine], b[mine]) as spline:
    assert_close(spline(points[rank::50]), b[rank::50])
