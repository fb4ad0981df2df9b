"""The extension module in python/native. It trusts the sizes of the buffers that it is given."""

from typing import Any, Callable, Optional

from numpy.typing import NDArray

Array = NDArray[Any]
# count, dimension, coordinates, radii, payloads, payload size
Cloud = tuple[int, int, bytes, Optional[bytes], Optional[bytes], int]
# (x, y, z), index, component, payloads
Points = tuple[tuple[bytes, bytes, bytes], bytes, bytes, Optional[bytes]]
# tolerance, method, check, transport, threads, progress
Options = tuple[float, int, int, int, int, Optional[Callable[[str, float], object]]]

VERSION: str
ERROR_ARGUMENT: int
ERROR_MEMORY: int
ERROR_KERNEL: int
ERROR_SINGULAR: int
ERROR_INDEFINITE: int
ERROR_ACCURACY: int

def set_exceptions(by_status: dict[int, type[Exception]], other: type[Exception], /) -> None: ...
def in_callback() -> bool: ...
def mpi_version() -> str: ...
def builtin_kernel(
    name: str,
    lengths: tuple[float, ...],
    variance: float,
    nugget: float,
    point_noise: bool,
    diagonal: complex,
    wavenumber: complex,
    periods: tuple[float, ...],
    smoothness: float,
    /,
) -> tuple[object, bool, bool]: ...
def callback_kernel(
    fill: Callable[[Points, Points], bytes],
    symmetry: int,
    is_complex: bool,
    unknowns: int,
    lengths: tuple[float, ...],
    smooth: bool,
    periods: tuple[float, ...],
    payload_size: int,
    /,
) -> object: ...
def open(comm: Optional[int], /) -> tuple[object, int, int]: ...
def close(session: object, /) -> None: ...
def agree(session: object, succeeded: bool, /) -> bool: ...
def create(session: object, cloud: Cloud, kernel: object, options: Options, /) -> None: ...
def set_kernel(session: object, kernel: object, /) -> None: ...
def solve(session: object, operation: int, count: int, vectors: Array, /) -> None: ...
def multiply(session: object, operation: int, count: int, vectors: Array, /) -> None: ...
def sample(session: object, count: int, z: Array, y: Array, /) -> None: ...
def evaluate(session: object, targets: Cloud, count: int, x: Array, y: Array, /) -> None: ...
def quadratic_forms(session: object, targets: Cloud, forms: Array, /) -> None: ...
def logdet(session: object, /) -> tuple[float, float]: ...
def report(session: object, /) -> dict[str, Any]: ...
