"""The Python package on one rank, against NumPy."""

import gc
import signal
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from dense import assert_close, distances, matern32

import hierax
from hierax import Builtin, Callback, Solver

N = 400
RNG = np.random.default_rng(0)
POINTS, TARGETS, B = RNG.random((N, 2)), RNG.random((30, 2)), RNG.standard_normal(N)
MATERN = Builtin("matern32", length=0.2, variance=2, nugget=0.1)
A = 2 * matern32(POINTS, POINTS, 0.2) + 0.1 * np.eye(N)


def matern_entries(rows, columns):
    same = rows.index[:, None] == columns.index
    return 2 * matern32(rows.coordinates, columns.coordinates, 0.2) + 0.1 * same


@pytest.fixture(params=[MATERN, Callback(matern_entries, "positive_definite")], ids=repr)
def solver(request):
    with Solver(POINTS, request.param, tolerance=1e-9) as solver:
        yield solver


def test_solve_and_multiply(solver):
    assert_close(A @ solver.solve(B), B, 1e-9)
    assert_close(solver @ B, A @ B, 1e-9)
    report = solver.report
    assert report.unknowns == solver.rows == N and report.residual <= 1e-9
    assert report.method in ("direct", "iterative") and report.seconds["factor"] > 0


def test_logdet_and_sample(solver):
    assert solver.slogdet() == pytest.approx(tuple(np.linalg.slogdet(A)), rel=1e-9)
    root = solver.sample(np.eye(N))
    assert_close(root @ root.T, A, 1e-8)


def test_predict(solver):
    k = 2 * matern32(TARGETS, POINTS, 0.2)
    mean, variance = solver.predict(TARGETS, B, prior_variance=2)
    assert_close(mean, k @ np.linalg.solve(A, B))
    assert_close(variance, 2 - np.sum(k.T * np.linalg.solve(A, k.T), axis=0))
    assert solver.evaluate(TARGETS[:0], B).shape == (0,)


def test_noise_and_a_length_for_each_axis():
    noise, lengths = np.linspace(0.1, 1, N), np.array([0.1, 0.5])
    solver = Solver(POINTS, Builtin("matern32", lengths), noise=noise, tolerance=1e-9)
    a, k = matern32(POINTS, POINTS, lengths) + np.diag(noise), matern32(POINTS, POINTS, lengths)
    mean, variance = solver.predict(POINTS, B)
    assert_close(mean, k @ np.linalg.solve(a, B))
    assert_close(variance, np.diag(k - k @ np.linalg.solve(a, k)))


def periodic_matern(a, b):
    """Of period 0.5 along the first axis, where a difference counts as its chord."""
    d = a[:, None] - b
    s = np.sqrt(3) * np.hypot(np.sin(2 * np.pi * d[..., 0]) / (2 * np.pi), d[..., 1]) / 0.2
    return (1 + s) * np.exp(-s)


def periodic_entries(rows, columns):
    same = rows.index[:, None] == columns.index
    return periodic_matern(rows.coordinates, columns.coordinates) + 0.1 * same


@pytest.mark.parametrize(
    "kernel",
    [
        Builtin("matern32", 0.2, nugget=0.1, periods=(0.5, 0)),
        Callback(periodic_entries, "positive_definite", smooth=True, periods=(0.5, 0)),
    ],
    ids=["built-in", "callback"],
)
def test_periods(kernel):
    solver = Solver(POINTS, kernel, tolerance=1e-9)
    assert_close((periodic_matern(POINTS, POINTS) + 0.1 * np.eye(N)) @ solver.solve(B), B, 1e-9)
    with pytest.raises(hierax.ArgumentError, match="period"):
        solver.set_kernel(MATERN)


@pytest.mark.parametrize("periods", [(1,), (1, 1, 1), (1, -1), (np.nan, 1), (np.inf, 1), "1"])
def test_bad_periods(periods):
    for kernel in Builtin("matern32", periods=periods), Callback(matern_entries, periods=periods):
        with pytest.raises(hierax.ArgumentError, match="period"):
            Solver(POINTS, kernel)


def test_a_promise_of_smoothness_is_a_truth_value():
    with pytest.raises(hierax.ArgumentError, match="smooth"):
        Solver(POINTS, Callback(matern_entries, smooth="no"))


def test_any_layout_and_type_is_read_and_left_alone():
    solver = Solver(np.asfortranarray(POINTS.astype(">f8")), MATERN)
    wide = RNG.integers(-9, 9, (N, 6))
    for b in wide[:, ::2], np.asfortranarray(wide, float), wide[::-1, :1].astype("f4"), list(B):
        before = np.array(b)
        assert_close(A @ solver.solve(b), before)
        assert np.array_equal(b, before)
    assert solver.solve(np.empty((N, 0))).shape == (N, 0)


def test_a_kernel_by_name_on_a_line():
    line = np.arange(100)
    assert_close(Solver(line, "exponential") @ line, np.exp(-abs(line[:, None] - line)) @ line)


def test_helmholtz():
    r = distances(POINTS, POINTS) + np.eye(N)
    a = np.exp(1j * (3 + 0.5j) * r) / (4 * np.pi * r)
    np.fill_diagonal(a, 40 + 5j)
    solver = Solver(POINTS, Builtin("helmholtz", wavenumber=3 + 0.5j, diagonal=40 + 5j))
    assert solver.slogdet() == pytest.approx(tuple(np.linalg.slogdet(a)), rel=1e-5)
    assert_close(a @ solver.solve(B), B)


def test_a_general_complex_callback_with_payloads_and_components():
    weights = RNG.random((N, 2)) + 1j

    def entries(rows, columns):
        weight = columns.payloads[np.arange(len(columns)), columns.component]
        same = rows.index[:, None] * 2 + rows.component[:, None] == (
            columns.index * 2 + columns.component
        )
        return np.exp(-distances(rows.coordinates, columns.coordinates)) * weight + 50 * same

    a = np.kron(np.exp(-distances(POINTS, POINTS)), np.ones((2, 2))) * weights.ravel()
    a += 50 * np.eye(2 * N)
    solver = Solver(POINTS, Callback(entries, dtype=complex, unknowns=2), payloads=weights, radii=0)
    b = RNG.standard_normal(2 * N)
    for operation, matrix in ("plain", a), ("transpose", a.T), ("adjoint", a.T.conj()):
        assert_close(matrix @ solver.solve(b, operation), b)
        assert_close(solver.multiply(b, operation), matrix @ b)
    k = np.exp(-distances(TARGETS, POINTS)).repeat(2, 0).repeat(2, 1) * weights.ravel()
    assert_close(solver.evaluate(TARGETS, b, payloads=weights[:30], radii=0), k @ b)
    with pytest.raises(hierax.ArgumentError, match="payloads"):
        solver.evaluate(TARGETS, b)


def test_scipy():
    linalg = pytest.importorskip("scipy.sparse.linalg")
    operator = Solver(POINTS, MATERN, tolerance=1e-9).operator()
    x, info = linalg.gmres(operator, B, M=Solver(POINTS, MATERN).inverse(), atol=0, maxiter=3)
    assert info == 0
    assert_close(A @ x, B, 1e-5)
    assert_close(operator.H @ A[:, :2], A @ A[:, :2])


def test_a_callbacks_exception_comes_out_and_the_solver_goes_on():
    def broken(rows, columns):
        raise KeyError("mine")

    solver = Solver(POINTS, MATERN)
    with pytest.raises(KeyError, match="mine") as caught:
        solver.set_kernel(broken)
        solver.solve(B)
    assert caught.traceback[-1].name == "broken"
    solver.set_kernel(matern_entries)
    assert_close(A @ solver.solve(B), B)


@pytest.mark.parametrize(
    "entries, error, words",
    [
        (lambda r, c: np.ones(len(r)), hierax.ArgumentError, "shape"),
        (lambda r, c: None, hierax.ArgumentError, "float64"),
        (lambda r, c: 1j * matern_entries(r, c), hierax.ArgumentError, "complex"),
        (lambda r, c: np.nan * matern_entries(r, c), hierax.KernelError, "."),
        (lambda r, c: 0 * matern_entries(r, c), hierax.SingularError, "."),
        (Callback(lambda r, c: -matern_entries(r, c), "positive_definite"),
         hierax.IndefiniteError, "."),
        (lambda r, c: hierax.world(), RuntimeError, "own callbacks"),
    ],
)
def test_bad_callbacks(entries, error, words):
    with pytest.raises(error, match=words):
        Solver(POINTS, entries).solve(B)


@pytest.mark.parametrize(
    "words, call",
    [
        ("shape", lambda: Solver(POINTS.T, MATERN)),
        ("nan", lambda: Solver(POINTS * np.nan, MATERN)),
        ("no kernel is called", lambda: Solver(POINTS, "matern72")),
        ("must be a name", lambda: Solver(POINTS, A)),
        ("positive", lambda: Solver(POINTS, Builtin("gaussian", length=0))),
        ("positive", lambda: Solver(POINTS, Builtin("gaussian", variance=0))),
        ("axes", lambda: Solver(POINTS, Builtin("gaussian", length=[1, 2, 3]))),
        ("positive", lambda: Solver(POINTS, MATERN, tolerance=0)),
        ("direct", lambda: Solver(POINTS, MATERN, method="lu")),
        ("shape", lambda: Solver(POINTS, MATERN, radii=[1, 2])),
        ("negative", lambda: Solver(POINTS, MATERN, noise=-1)),
        ("no payloads", lambda: Solver(POINTS, MATERN, payloads=B)),
        ("rows", lambda: Solver(POINTS, matern_entries, payloads=B[1:])),
        ("objects", lambda: Solver(POINTS, matern_entries, payloads=[None] * N)),
        ("dtype", lambda: Solver(POINTS, Callback(matern_entries, dtype="f4"))),
        ("shape", lambda: Solver(POINTS, MATERN).solve(B[1:])),
        ("complex", lambda: Solver(POINTS, MATERN).solve(1j * B)),
        ("masked", lambda: Solver(POINTS, MATERN).solve(np.ma.masked_less(B, 0))),
        ("dimension", lambda: Solver(POINTS, MATERN).evaluate(B, B)),
        ("prior_variance", lambda: Solver(POINTS, matern_entries).predict(TARGETS, B)),
    ],
)
def test_bad_arguments(words, call):
    with pytest.raises(hierax.ArgumentError, match=words):
        call()


def test_a_closed_solver_refuses():
    with Solver(POINTS, MATERN) as solver:
        pass
    solver.close()
    with pytest.raises(hierax.ArgumentError, match="closed"):
        solver.solve(B)


def test_progress_is_reported():
    seen = []
    Solver(POINTS, MATERN, progress=lambda *step: seen.append(step)).solve(B)
    assert seen and all(isinstance(phase, str) and 0 <= part <= 1 for phase, part in seen)


def test_a_signal_ends_a_built_in_kernels_work():
    solver = Solver(RNG.random((8000, 3)), MATERN)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        solver.logdet()
    signal.signal(signal.SIGALRM, previous)
    assert solver.report.factor_bytes == 0


def test_threads_take_turns():
    solver = Solver(POINTS, matern_entries, threads=2)
    with ThreadPoolExecutor(3) as pool:
        for i, x in enumerate(pool.map(solver.solve, A[:6])):
            assert_close(A @ x, A[i])


def test_the_collector_frees_a_cycle_even_during_a_call():
    class Model:
        def __init__(self):
            self.solver = Solver(POINTS, self.entries)

        def entries(self, rows, columns):
            return matern_entries(rows, columns)

    model = weakref.ref(Model())
    Solver(POINTS, MATERN, progress=lambda *_: model() and gc.collect()).solve(B)
    assert model() is None
    # More than MPI has communicators, were they kept.
    for _ in range(2100):
        Solver(POINTS[:1], MATERN)
