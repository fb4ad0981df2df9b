"""Python programs that fork, spawn or end early, for python.sh, which names one by its argument."""

import multiprocessing
import signal
import sys

import numpy as np

import hierax

POINTS = np.random.default_rng(0).random((1500, 2))
KERNEL = hierax.Builtin("matern32", 0.2, nugget=0.1)


def logdet():
    with hierax.Solver(POINTS, KERNEL, threads=2) as solver:
        return solver.logdet()


def in_a_child(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return pool.apply(logdet)


def children():
    ours = logdet()
    assert in_a_child("fork") == in_a_child("spawn") == ours


def children_of_ranks():
    for method in "fork", "spawn", "fork":
        try:
            in_a_child(method)
            sys.exit("a child passed for a rank")
        except hierax.Error as error:
            assert "a rank of an MPI job started this process" in str(error)
        if method == "spawn":
            hierax.world()


def raises():
    assert hierax.world().rank != 1, "on purpose"
    logdet()


def exits():
    with hierax.Solver(POINTS[:9] + hierax.world().rank, KERNEL):
        pass
    if hierax.world().rank == 1:
        sys.exit()
    logdet()


def many_solvers():
    solvers = [hierax.Solver([0], hierax.Builtin("gaussian", variance=1 + i)) for i in range(2100)]
    solvers.pop(0).close()
    assert np.allclose(solvers[-1].solve([2100]), 1)


def signals():
    """These calls report no progress, and a built-in kernel runs no Python."""

    def interrupt_a_call(*_):
        if hierax._native.in_callback():
            raise KeyboardInterrupt

    solver = hierax.Solver(POINTS, KERNEL)
    b = POINTS[:, 0]
    x = solver.solve(b)
    signal.signal(signal.SIGALRM, interrupt_a_call)
    for call in lambda: solver.solve(b), lambda: solver.evaluate(POINTS, x):
        signal.setitimer(signal.ITIMER_REAL, 1e-3, 1e-3)
        try:
            while True:
                call()
        except KeyboardInterrupt:
            signal.setitimer(signal.ITIMER_REAL, 0)
    assert np.allclose(solver.solve(b), x)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
