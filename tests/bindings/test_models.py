"""GaussianProcess against dense algebra, and RBFInterpolator against SciPy."""

import pickle

import numpy as np
import pytest
from dense import assert_close
from scipy import interpolate, linalg, optimize, special
from scipy.spatial.distance import cdist

import hierax
from hierax import GaussianProcess, RBFInterpolator

ALL = ("length", "variance", "nugget", "smoothness")


def matern(a, b, length, nu=1.5, angle=0):
    if angle:
        c, s = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        a, b = a @ [[c, -s], [s, c]], b @ [[c, -s], [s, c]]
    t = np.sqrt(2 * nu) * cdist(a / length, b / length)
    if nu in (0.5, 1.5, 2.5):
        return (1 + t * (nu > 1) + t * t / 3 * (nu > 2)) * np.exp(-t)
    t = np.maximum(t, 1e-30)
    bessel = special.k1(t) if nu == 1 else special.kv(nu, t)
    return 2 ** (1 - nu) / special.gamma(nu) * t**nu * bessel


def likelihood(a, h, y, reml=False):
    root = linalg.cholesky(a, lower=True)
    white = linalg.solve_triangular(root, np.c_[h, y], lower=True)
    r = np.abs(np.diag(np.linalg.qr(white, "r")))
    plain = np.abs(np.diag(np.linalg.qr(h, "r")))
    contrasts = np.log(r[:-1] / plain / np.sqrt(2 * np.pi)).sum() if reml else 0
    return -r[-1] ** 2 / 2 - np.log(np.diag(root) * np.sqrt(2 * np.pi)).sum() - contrasts


def field(rng, a):
    return linalg.cholesky(a, lower=True) @ rng.standard_normal(len(a))


def test_every_quantity_matches_dense_algebra():
    rng, n = np.random.default_rng(0), 3000
    table, new = (rng.random((count, 3)) + [5, -3, 100] for count in (n, 12))
    noise = 0.02 * rng.random(n)

    def covariance(a, b):
        return 2 * matern(a[:, :2], b[:, :2], np.array([0.3, 0.1]), 1, 25)

    h, h_new = (np.c_[np.ones(len(t)), t] for t in (table, new))
    a = covariance(table, table) + np.diag(0.001 + noise)
    y = h @ [3, 1, -2, 0.5] + field(rng, a)
    gp = GaussianProcess("matern", [0.3, 0.1], 2, 0.001, 1, ALL, angle=25, trend=[2], degree=1)
    gp.set_params(reml=True).fit(table, y, noise)
    assert gp.log_likelihood_ == pytest.approx(likelihood(a, h, y, reml=True), abs=1e-5)

    inverse = linalg.lapack.dpotri(linalg.cholesky(a))[0]
    inverse = np.triu(inverse) + np.triu(inverse, 1).T
    s = inverse @ h
    spread = np.linalg.inv(h.T @ s)
    beta = spread @ s.T @ y
    assert_close(np.r_[gp.polynomial_, gp.trend_], beta)
    errors = np.r_[gp.standard_errors_["polynomial"], gp.standard_errors_["trend"]]
    assert_close(errors / np.sqrt(np.diag(spread)), np.ones(4))

    weights = inverse @ (y - h @ beta)
    precision = np.diag(inverse) - np.sum(s @ spread * s, axis=1)
    held = gp.leave_one_out()
    np.testing.assert_allclose(held.variance, 1 / precision, rtol=1e-6)
    np.testing.assert_allclose(held.mean, y - weights / precision, rtol=0, atol=1e-6)

    new[1], new[2] = new[0] + 0.005, table[0]
    h_new[:, 1:] = new
    k = covariance(new, table)
    u = h_new - k @ s
    posterior = covariance(new, new) - k @ inverse @ k.T + u @ spread @ u.T
    mean, deviation = gp.predict(new, return_std=True)
    np.testing.assert_allclose(mean, h_new @ beta + k @ weights, rtol=0, atol=1e-6)
    np.testing.assert_allclose(deviation**2, np.diag(posterior), rtol=0, atol=1e-7)

    # Whitened, the draws are standard normal. Each bound is 4.5 standard errors.
    count = 400
    draws = gp.sample_y(new, count) - mean[:, None]
    white = np.linalg.solve(np.linalg.cholesky(posterior), draws)
    assert np.abs(white.mean(axis=1)).max() < 4.5 / np.sqrt(count)
    excess = (white @ white.T / count - np.eye(12)) / np.sqrt(1 + np.eye(12))
    assert np.abs(excess).max() < 4.5 / np.sqrt(count)


def test_leave_one_out_needs_no_nugget():
    rng = np.random.default_rng(1)
    x = rng.random((1200, 2))
    a = matern(x, x, 0.05)
    y = field(rng, a)
    held = GaussianProcess("matern32", 0.05, 1, 0, fixed=ALL, degree=-1).fit(x, y).leave_one_out()
    np.testing.assert_allclose(held.variance, 1 / np.diag(np.linalg.inv(a)), rtol=1e-5)


FITS = {
    "plain, compressed": (1000, 2, {}, {}),
    "smoothness": (200, 2, {"kernel": "matern", "reml": True}, {"nu": 0.8}),
    "rotated": (300, 2, {"rotated": True}, {"length": np.array([0.5, 0.1]), "angle": 50}),
    "fixed nugget": (200, 3, {"nugget": 0.03, "fixed": "nugget"}, {}),
    "fixed variance": (200, 2, {"variance": 3, "fixed": ["variance"]}, {}),
    "fixed length": (200, 2, {"length": 0.3, "fixed": ["length"]}, {}),
    "filter 1/2": (300, 1, {"kernel": "exponential", "reml": True}, {"nu": 0.5}),
    "filter 3/2": (300, 1, {"degree": 1}, {"length": 0.05}),
    "filter 5/2": (300, 1, {"kernel": "matern52"}, {"nu": 2.5, "length": 0.05}),
}


@pytest.mark.parametrize("name", FITS)
def test_a_fit_is_the_maximum_and_its_errors_are_the_curvature(name):
    n, dimension, options, truth = FITS[name]
    rng = np.random.default_rng(2)
    x = rng.random((n, dimension)) - 0.5
    y = 4 + field(rng, 2 * matern(x, x, **{"length": 0.2, **truth}) + 0.05 * np.eye(n))
    gp = GaussianProcess(**options).fit(x, y)
    h = np.c_[np.ones(n), x] if gp.degree else np.ones((n, 1))
    names = [key for key in (*ALL, "angle") if key in gp.standard_errors_]
    top = np.hstack([getattr(gp, key + "_") for key in names])
    errors = np.hstack([gp.standard_errors_[key] for key in names])
    ends = np.cumsum([np.size(gp.standard_errors_[key]) for key in names])

    def height(moves):
        p = {key: getattr(gp, key + "_") for key in (*ALL, "angle")}
        p.update(zip(names, map(np.squeeze, np.split(top + moves * errors, ends))))
        k = matern(x, x, p["length"], p["smoothness"], p["angle"])
        return likelihood(p["variance"] * k + p["nugget"] * np.eye(n), h, y, gp.reml)

    step = 1e-3
    moves = step * np.eye(len(top))
    middle = height(0 * top)
    ahead, behind = (np.array([height(sign * move) for move in moves]) for sign in (1, -1))
    curvature = np.diag(2 * middle - ahead - behind)
    for i, j in zip(*np.tril_indices(len(top), -1)):
        both = height(moves[i] + moves[j]) + height(-moves[i] - moves[j]) - 2 * middle
        curvature[i, j] = curvature[j, i] = -(both + curvature[i, i] + curvature[j, j]) / 2
    spread = np.linalg.inv(curvature / step**2)
    gradient = (ahead - behind) / (2 * step)
    assert gp.log_likelihood_ == pytest.approx(middle, abs=1e-6)
    assert gradient @ spread @ gradient / 2 < 1e-3
    np.testing.assert_allclose(np.sqrt(np.diag(spread)), 1, rtol=0.05)
    assert set(np.atleast_1d(gp.fixed)).isdisjoint(names)
    for key in np.atleast_1d(gp.fixed):
        assert getattr(gp, key + "_") == options[key]
    if "angle" in truth:
        along = gp.angle_ + 90 * (gp.length_[1] > gp.length_[0])
        assert abs((along - 50 + 90) % 180 - 90) < 3 * gp.standard_errors_["angle"]
    if dimension == 1:
        assert gp.report_.factorizations == 1


def test_noise_free_values_leave_the_nugget_at_its_bound():
    x = np.random.default_rng(3).random((150, 2))
    y = np.abs(x[:, 0] - 0.5) + x[:, 1] ** 2
    gp = GaussianProcess("exponential").fit(x, y)

    def depth(p):
        a = np.exp(p[1]) * matern(x, x, np.exp(p[0]), 0.5) + gp.nugget_ * np.eye(150)
        return -likelihood(a, np.ones((150, 1)), y)

    best = optimize.minimize(depth, np.log([gp.length_, gp.variance_]), method="Nelder-Mead")
    assert gp.log_likelihood_ > -best.fun - 0.01
    assert gp.at_bounds_ == ("nugget",) and np.isnan(gp.standard_errors_["nugget"])
    assert gp.standard_errors_["length"] > 0


def test_intervals_cover_the_truth():
    rng, n = np.random.default_rng(4), 150
    covered = np.zeros(2)
    for _ in range(200):
        t, z = rng.random((n, 1)), rng.standard_normal(n)
        y = 2 * z + field(rng, matern(t, t, 0.1) + 0.1 * np.eye(n))
        gp = GaussianProcess(length=0.2, trend=[1], reml=True).fit(np.c_[t, z], y)
        errors = np.r_[gp.standard_errors_["trend"], gp.standard_errors_["nugget"]]
        covered += np.abs(np.r_[gp.trend_ - 2, gp.nugget_ - 0.1]) < 1.96 * errors
    assert np.all((182 <= covered) & (covered <= 198)), covered


def test_scikit_learn_takes_the_regressor(capsys):
    pytest.importorskip("sklearn")
    from sklearn import base, exceptions, model_selection, pipeline, preprocessing

    rng = np.random.default_rng(5)
    x = rng.random((150, 2))
    y = np.sin(5 * x[:, 0]) + 0.05 * rng.standard_normal(150)
    gp = GaussianProcess(length=[1, 1], verbose=True)
    assert repr(base.clone(gp)) == "GaussianProcess(length=[1, 1], verbose=True)"
    assert base.is_regressor(gp)
    with pytest.raises(exceptions.NotFittedError):
        gp.predict(x)
    steps = pipeline.make_pipeline(preprocessing.StandardScaler(), gp)
    assert model_selection.cross_val_score(steps, x, y, cv=2).min() > 0.98
    assert "log-likelihood" in capsys.readouterr().err
    copy = pickle.loads(pickle.dumps(gp.fit(x, y)))
    assert_close(np.array(copy.predict(x, True)), np.array(gp.predict(x, True)))
    assert_close(copy.sample_y(x[:5], 2, 7), gp.sample_y(x[:5], 2, 7), 1e-4)


SPLINES = [
    (3000, 2, "thin_plate_spline", {}),
    (3000, 3, "linear", {}),
    (1200, 3, "cubic", {"degree": 2}),
    (1200, 2, "quintic", {"smoothing": 1e-6}),
    (1200, 2, "multiquadric", {"epsilon": 40}),
    (300, 3, "inverse_multiquadric", {"epsilon": 5, "degree": -1}),
    (300, 2, "inverse_quadratic", {"epsilon": 15}),
    (300, 1, "gaussian", {"epsilon": 9, "smoothing": np.linspace(0.01, 1, 300)}),
    (300, 2, "thin_plate_spline", {"epsilon": 3, "smoothing": 0.1, "degree": 3}),
    (300, 2, "linear", {"degree": -1}),
    (3, 2, "cubic", {}),
]


@pytest.mark.parametrize("n, dimension, kernel, options", SPLINES)
def test_splines_match_scipy(n, dimension, kernel, options):
    rng = np.random.default_rng(6)
    x, new = 10 + rng.random((n, dimension)), 10 + rng.random((100, dimension))
    d = np.c_[np.sin(5 * x[:, 0]) * np.cos(3 * x[:, -1]), rng.standard_normal(n)]
    ours = RBFInterpolator(x, d, kernel=kernel, **options)
    theirs = interpolate.RBFInterpolator(x, d, kernel=kernel, **options)
    expected = theirs(new)
    assert np.all(np.abs(ours(new) - expected) <= 1e-5 * np.abs(expected).max(axis=0))
    step = 1e-5
    slopes = [(theirs(new + e) - theirs(new - e)) / (2 * step) for e in step * np.eye(dimension)]
    assert_close(ours.gradient(new), np.stack(slopes, axis=-1), 1e-4)


@pytest.mark.parametrize("dimension, kernel, epsilon", [(1, "quintic", 1), (2, "gaussian", 3)])
def test_smooth_values_survive_a_singular_matrix(dimension, kernel, epsilon):
    x = np.random.default_rng(8).random((500, dimension))
    d, new = np.sin(5 * x[:, 0]), 0.1 + 0.8 * x
    spline = RBFInterpolator(x, d, kernel=kernel, epsilon=epsilon)
    assert_close(spline(x), d)
    assert_close(spline(new), np.sin(5 * new[:, 0]), 1e-5)
    with pytest.raises(hierax.AccuracyError, match="smoothing"):
        RBFInterpolator(x, np.sin(1e6 * d), kernel=kernel, epsilon=epsilon)


def test_splines_take_any_values_and_many_targets():
    rng = np.random.default_rng(7)
    x, new = rng.random((1000, 2)), rng.random((2000, 2))
    d = np.exp(3j * x[:, :1, None] * rng.random((2, 3)))
    spline = pickle.loads(pickle.dumps(RBFInterpolator(x, d)))
    assert_close(spline(new), interpolate.RBFInterpolator(x, d)(new))
    assert_close(spline.gradient(new)[:50], spline.gradient(new[:50]))
    assert spline.gradient(x[:0]).shape == (0, 2, 3, 2)
    plane = RBFInterpolator(x, 1 + x @ [2, 3], kernel="quintic")
    assert_close(plane.gradient(new), np.broadcast_to([2, 3], new.shape), 1e-12)


LINE, ONES = np.outer(np.arange(9), [1, 2]), np.ones(9)


@pytest.mark.parametrize(
    "words, call",
    [
        ("1, 2 or 3 coordinates, not 4", lambda: RBFInterpolator(np.eye(9, 4), ONES)),
        ("1, 2 or 3 coordinates, not 4", lambda: GaussianProcess().fit(np.eye(9, 4), ONES)),
        ("do not determine a polynomial", lambda: RBFInterpolator(LINE, ONES)),
        ("do not determine a polynomial", lambda: RBFInterpolator(LINE[:2], ONES[:2])),
        ("needs an epsilon", lambda: RBFInterpolator(LINE, ONES, kernel="gaussian")),
        ("no neighbors", lambda: RBFInterpolator(LINE, ONES, 5)),
        ("not finite", lambda: RBFInterpolator(LINE, ONES * np.nan, kernel="linear")),
        ("expected 2 column", lambda: RBFInterpolator(LINE, ONES, kernel="linear")(np.eye(3))),
        ("no parameter is called", lambda: GaussianProcess(fixed="sill").fit(LINE, ONES)),
        ("must be given", lambda: GaussianProcess(fixed="nugget").fit(LINE, ONES)),
        ("only the matern", lambda: GaussianProcess(smoothness=1).fit(LINE, ONES)),
        ("do not vary", lambda: GaussianProcess().fit(LINE, ONES)),
    ],
)
def test_a_bad_problem_is_named(words, call):
    with pytest.raises(hierax.ArgumentError, match=words):
        call()
