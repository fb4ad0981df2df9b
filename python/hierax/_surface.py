"""Capacitance and scattering, for the shape that arrays of vertices and triangles describe."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Iterator, Literal, Mapping, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, choice, numbers, positive
from ._errors import ArgumentError
from ._session import Session, exclusive

# hx_boundary and hx_wave
_BOUNDARY = np.dtype([("hard", "?"), ("admittance", "c16"), ("velocity", "c16")], align=True)
_WAVE = np.dtype([("kind", "i4"), ("vector", "f8", 3)], align=True)
_MOST_GROUPS = 100_000


class Hard(NamedTuple):
    """A closed surface with dp/dn + i k admittance p = 0, where n is outward.

    It vibrates if it has a `velocity`: the outward one, times the fluid's density and sound speed.
    """

    admittance: complex = 0
    velocity: complex = 0


@dataclass(frozen=True)
class Capacitance:
    """The last axis of each array is the conductor that is at 1 V, with the rest at 0."""

    farads: Array  #: the Maxwell matrix, for lengths in meters
    groups: Array  #: of each conductor, or -1
    densities: Array  #: of charge on each triangle, in C/m^2
    potentials: Array  #: at each point
    fields: Array  #: at each point, with three components
    mesh_error: float  #: the estimate; NaN if the mesh was taken as given
    unknowns: int  #: the triangles after refinement


@dataclass(frozen=True)
class Scattering:
    """The last axis of each complex array is the wave. A sweep adds a first axis to every array."""

    backscatter: Array  #: the far-field amplitude back toward where the wave came from
    far_field: Array  #: the amplitude along each view
    scattered: Array  #: the pressure at each point
    total: Array
    pressures: Array  #: the total on each triangle
    mesh_error: Array  #: the estimate; NaN if the mesh was taken as given
    unknowns: Array  #: the triangles after refinement

    @property
    def backscatter_db(self) -> Array:
        """For a plane wave and lengths in meters, the target strength."""
        return np.asarray(20 * np.log10(np.abs(self.backscatter)))


def _triples(name: str, values: ArrayLike | None, dtype: type = float) -> Array:
    array = np.empty((0, 3), dtype) if values is None else numbers(name, values, dtype)
    if array.ndim not in (1, 2) or array.shape[-1] != 3:
        raise ArgumentError(f"{name} must have shape (n, 3), not {array.shape}")
    return array.reshape(-1, 3)


def _counted(rows: Array) -> tuple[int, bytes]:
    return len(rows), rows.tobytes()


class _Mesh:
    def __init__(self, vertices: ArrayLike, triangles: ArrayLike, groups: ArrayLike | None):
        places, corners = _triples("vertices", vertices), _triples("triangles", triangles, np.int64)
        self.count = len(corners)
        self.groups = numbers("groups", [-1] * self.count if groups is None else groups, np.int64)
        if self.groups.shape != (self.count,):
            raise ArgumentError(f"groups must have shape ({self.count},), not {self.groups.shape}")
        self.group_count = int(self.groups.max(initial=-1)) + 1
        if self.group_count > _MOST_GROUPS:
            raise ArgumentError(f"groups must be under {_MOST_GROUPS}")
        self.native = (len(places), self.count, places.tobytes(), corners.tobytes(),
                       self.group_count, self.groups.tobytes())

    def by_group(self, name: str, values: Mapping[int, Any] | None, default: Any) -> list[Any]:
        for group in values or ():
            if group not in range(self.group_count) or group not in self.groups:
                raise ArgumentError(f"{name} names the group {group!r}, which no triangle is in")
        return [(values or {}).get(group, default) for group in range(self.group_count)]


def _options(
    accuracy: float | None, max_triangles: int | None, tolerance: float, threads: int | None
) -> tuple[float, bool, int, _native.Options]:
    return (
        0 if accuracy is None else positive("accuracy", accuracy),
        accuracy is None,
        0 if max_triangles is None else int(positive("max_triangles", max_triangles)),
        (
            positive("tolerance", tolerance), 0, 0, 0,
            0 if threads is None else int(positive("threads", threads)), None,
        ),
    )


@contextmanager
def _job(comm: Any) -> Iterator[tuple[Session, object]]:
    with exclusive():
        job, session = _native.new_job(), Session(comm)
        try:
            yield session, job
        finally:
            _native.destroy_job(job)
            _native.close(session.native)


def _broadcast(session: Session, arrays: list[Array]) -> None:
    with session.agreement():
        for array in arrays:
            _native.broadcast(session.native, array.nbytes, array)


def capacitance(
    vertices: ArrayLike,
    triangles: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    permittivity: float = 1,
    dielectrics: Mapping[int, float] | None = None,
    points: ArrayLike | None = None,
    accuracy: float | None = 0.01,
    max_triangles: int | None = None,
    tolerance: float = 1e-6,
    threads: int | None = None,
    comm: Any = None,
) -> Capacitance:
    """The capacitance matrix of a mesh's conductors, which is refined until that meets `accuracy`.

    `groups` has a number from 0 for each triangle, or -1. A group is a conductor, and so is each
    connected part that touches none. But a group in `dielectrics` encloses a solid of that relative
    permittivity. An accuracy of None takes the mesh as given.

    Under mpiexec all ranks pass the same arguments, and get the same result.
    """
    with _job(comm) as (session, job):
        with session.agreement():
            mesh, places = _Mesh(vertices, triangles, groups), _triples("points", points)
            for value in (dielectrics or {}).values():
                positive("a permittivity", value)
            solids = numbers("dielectrics", mesh.by_group("dielectrics", dielectrics, 0.0), float)
            ambient = float(positive("permittivity", permittivity))
            options = _options(accuracy, max_triangles, tolerance, threads)
        with session.agreement():
            owners, farads, report = _native.capacitance_solve(
                session.native, job, mesh.native, ambient, solids.tobytes(), options
            )
            conductors = np.frombuffer(owners, np.int64).copy()
            n = len(conductors)
            values = [np.zeros((n, *s)) for s in ([mesh.count], [len(places)], places.shape)]
        with session.agreement():
            _native.capacitance_values(job, _counted(places), *values)
        _broadcast(session, values)
    densities, potentials, fields = (np.moveaxis(array, 0, -1) for array in values)
    matrix = np.frombuffer(farads).reshape(n, n).copy()
    return Capacitance(matrix, conductors, densities, potentials, fields, *report)


def _boundary(kind: str | Hard) -> tuple[bool, complex, complex]:
    if isinstance(kind, Hard):
        return True, kind.admittance, kind.velocity
    if kind not in ("soft", "hard"):
        raise ArgumentError(f"a boundary must be 'soft', 'hard' or a Hard; not {kind!r}")
    return kind == "hard", 0, 0


def _waves(directions: ArrayLike | None, sources: ArrayLike | None, vibrates: bool) -> Array:
    if directions is None and sources is None and not vibrates:
        directions = (0, 0, 1)
    vectors = {
        "plane_wave": _triples("directions", directions),
        "point_source": _triples("sources", sources),
        "vibration": np.zeros((int(vibrates), 3)),
    }
    return np.array(
        [(choice("a wave", kind, "", (kind,)), v) for kind in vectors for v in vectors[kind]], _WAVE
    )


def scatter(
    vertices: ArrayLike,
    triangles: ArrayLike,
    wavenumber: ArrayLike,
    *,
    directions: ArrayLike | None = None,
    sources: ArrayLike | None = None,
    boundary: Literal["soft", "hard"] | Hard = "soft",
    groups: ArrayLike | None = None,
    boundaries: Mapping[int, Literal["soft", "hard"] | Hard] | None = None,
    views: ArrayLike | None = None,
    points: ArrayLike | None = None,
    accuracy: float | None = 0.01,
    max_triangles: int | None = None,
    tolerance: float = 1e-6,
    threads: int | None = None,
    comm: Any = None,
) -> Scattering:
    """The sound that a body scatters or radiates, at one wavenumber or at each of a list.

    The waves are plane ones along `directions`, then those of point `sources`, and then the
    surface's vibration if it has one. With none of these there is a plane wave along z.
    `boundaries` says what some `groups` of triangles are, and `boundary` what the rest are. `views`
    are directions for the far field, whose error over its largest amplitude meets `accuracy`.

    Under mpiexec all ranks pass the same arguments, and get the same result.
    """
    with _job(comm) as (session, job):
        with session.agreement():
            mesh = _Mesh(vertices, triangles, groups)
            sweep = numbers("wavenumber", wavenumber, complex)
            if sweep.ndim > 1 or not sweep.size:
                raise ArgumentError("wavenumber must be a number, or a list of some")
            kinds = [boundary, *mesh.by_group("boundaries", boundaries, boundary)]
            surfaces = np.array([_boundary(kind) for kind in kinds], _BOUNDARY)
            waves = _waves(directions, sources, bool(surfaces["velocity"].any()))
            far, near = _triples("views", views), _triples("points", points)
            options = _options(accuracy, max_triangles, tolerance, threads)
            shapes = [(), (len(far),), (len(near),), (len(near),), (mesh.count,)]
            values = [np.zeros((sweep.size, len(waves), *shape), complex) for shape in shapes]
            errors, unknowns = np.zeros(sweep.size), np.zeros(sweep.size, np.int64)
        with session.agreement():
            _native.acoustics_create(session.native, job, mesh.native, surfaces.tobytes(), options)
        for i in np.argsort(np.abs(sweep), axis=None, kind="stable"):
            k, mine = sweep.flat[i], [array[i] for array in values]
            with session.agreement():
                errors[i], unknowns[i] = _native.acoustics_solve(job, k, *_counted(waves))
            with session.agreement():
                _native.acoustics_values(job, _counted(far), _counted(near), *mine)
        _broadcast(session, values)
    results = [np.moveaxis(array, 1, -1) for array in values] + [errors, unknowns]
    return Scattering(*(array if sweep.ndim else array[0] for array in results))
