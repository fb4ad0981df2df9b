"""Capacitance and scattering from arrays. As a script, it checks that all ranks get the result."""

import itertools

import numpy as np
import pytest

import hierax

CUBE = 0.66067815  # Helsing and Perfekt, 2013
FOUR_PI_EPSILON0 = 1.11265005620e-10
VERTICES = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
FACES = np.array(
    [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]]
)
TRIANGLES = np.vstack([FACES[:, :3], FACES[:, [0, 2, 3]]]).astype(np.int32)


def test_two_distant_cubes_of_which_one_is_coated():
    vertices = np.vstack([VERTICES, 2 * VERTICES, VERTICES + [1000, 0, 0]])
    triangles = np.vstack([TRIANGLES + 8 * i for i in range(3)])
    result = hierax.capacitance(
        vertices, triangles, groups=np.repeat([3, 0, -1], 12), dielectrics={0: 200},
        points=[[0, 0, 0], [1000, 0, 20]], accuracy=0.05,
    )
    assert list(result.groups) == [3, -1] and result.mesh_error <= 0.05
    assert np.diag(result.farads) / FOUR_PI_EPSILON0 == pytest.approx([2 * CUBE, CUBE], 0.03)
    assert result.densities[24:, 1].sum() / 2 / result.farads[1, 1] == pytest.approx(1)
    assert result.potentials == pytest.approx(np.diag([1, CUBE / 20]), abs=0.01)
    assert result.fields[1, :, 1] * 400 == pytest.approx([0, 0, CUBE], abs=0.02)


def test_a_sweep_of_long_waves_on_a_soft_cube():
    result = hierax.scatter(
        VERTICES, TRIANGLES, [2e-3, 1e-3], directions=[0, 1, 0], sources=[[0, 0, 50]],
        views=np.eye(3), points=[[0, 0, 0]], accuracy=0.03,
    )
    assert result.far_field.shape == (2, 3, 2) and result.pressures.shape == (2, 12, 2)
    assert abs(result.backscatter) == pytest.approx(np.array([[CUBE, CUBE / 50]] * 2), 0.03)
    assert np.angle(-result.backscatter[:, 1]) == pytest.approx([0.1, 0.05], 0.03)
    assert result.backscatter_db[0, 0] == pytest.approx(20 * np.log10(CUBE), abs=0.3)
    assert not result.total.any() and abs(result.scattered[0, 0]) == pytest.approx([1, 1 / 50])


def test_a_piston_is_a_source_of_its_rate_of_volume():
    result = hierax.scatter(
        VERTICES, TRIANGLES, 1e-3, groups=np.arange(12) % 6, boundary="hard",
        boundaries={2: hierax.Hard(velocity=3j)}, accuracy=None,
    )
    assert result.backscatter == pytest.approx([3e-3 / (4 * np.pi)], 0.01)
    assert np.isnan(result.mesh_error) and result.unknowns == 12


@pytest.mark.parametrize(
    "change, words",
    [
        ({"triangles": TRIANGLES + 1}, "uses vertex 8"),
        ({"triangles": TRIANGLES + 0.5}, "must be int64"),
        ({"vertices": VERTICES[:, :2]}, "shape"),
        ({"groups": [0] * 11}, "shape"),
        ({"groups": [0] * 6 + [1] * 6}, "touch at"),
        ({"dielectrics": {1: 2}}, "no triangle is in"),
        ({"points": [[0, 0, np.nan]]}, "point 0"),
    ],
)
def test_a_mistake_is_named(change, words):
    with pytest.raises(hierax.ArgumentError, match=words):
        hierax.capacitance(**{"vertices": VERTICES, "triangles": TRIANGLES, **change})


if __name__ == "__main__":
    test_two_distant_cubes_of_which_one_is_coated()
    test_a_piston_is_a_source_of_its_rate_of_volume()
