"""Keeps Python's threads, garbage collector and exceptions within the rules of collective calls."""

from __future__ import annotations

import os
import sys
import threading
import warnings
import weakref
from contextlib import contextmanager
from typing import Any, Iterator, NamedTuple, TypeVar

from . import _native
from ._errors import ArgumentError, Error

Self = TypeVar("Self", bound="Handle")

_lock = threading.Lock()
_dropped: list[object] = []
_importer = os.getpid()
_forked_in_a_call = False


def _note_fork() -> None:
    global _forked_in_a_call
    _forked_in_a_call = _lock.locked()


os.register_at_fork(after_in_child=_note_fork)


def _refuse_child_of_rank() -> None:
    """The library can tell only once the parent has started MPI."""
    multiprocessing = sys.modules.get("multiprocessing")
    is_child = os.getpid() != _importer or (multiprocessing and multiprocessing.parent_process())
    if is_child and any(name in os.environ for name in ("PMI_RANK", "PMI_ID", "PMIX_RANK")):
        raise Error(
            "a rank of an MPI job started this process, so it cannot use MPI itself; "
            "use ranks in place of child processes, or run without a launcher"
        )


def _close_dropped() -> None:
    """The collector may run in the midst of a call, which then does this as it ends."""
    while _dropped and _lock.acquire(blocking=False):
        try:
            if _dropped:
                _native.close(_dropped.pop())
        finally:
            _lock.release()


@contextmanager
def exclusive() -> Iterator[None]:
    """Lets one thread at a time into the library, as MPI needs."""
    if _native.in_callback():
        raise RuntimeError("hierax cannot be called from one of its own callbacks")
    if _forked_in_a_call:
        raise Error("this process was forked while another thread was in a call of hierax")
    try:
        with _lock:
            yield
    finally:
        _close_dropped()


class Session:
    """A solver, and the context that it is on. Make and use it under `exclusive`."""

    def __init__(self, comm: Any):
        if comm is None:
            _refuse_child_of_rank()
        self.native, self.rank, self.size = _native.open(_fortran_handle(comm))

    @contextmanager
    def agreement(self) -> Iterator[None]:
        """Raises on every rank if the block raises on any."""
        try:
            yield
        except BaseException:
            _native.agree(self.native, False)
            raise
        if not _native.agree(self.native, True):
            raise Error("another rank raised an exception")

    def drop(self) -> None:
        """For the collector. It runs when it will on each rank, and so cannot close for several."""
        if self.size == 1:
            _dropped.append(self.native)
            _close_dropped()
        else:
            warnings.warn("a solver or model on several ranks was not closed", ResourceWarning)


class Handle:
    """Owns a session, from its opening until it is closed or collected."""

    @contextmanager
    def _opening(self, comm: Any) -> Iterator[Session]:
        with exclusive():
            session = self._session = Session(comm)
            try:
                yield session
            except BaseException:
                _native.close(session.native)
                raise
        self._finalizer = weakref.finalize(self, session.drop)
        self._finalizer.atexit = False

    def close(self) -> None:
        """Frees the solver. On one rank the garbage collector does so too."""
        with exclusive():
            if self._finalizer.detach():
                _native.close(self._session.native)

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, kind: object, exception: object, traceback: object) -> None:
        # Other ranks may not have met this exception, and closing would wait for them forever.
        if exception is None or self._session.size == 1:
            self.close()

    def _handle(self) -> object:
        if not self._finalizer.alive:
            raise ArgumentError("the solver is closed")
        return self._session.native

    @contextmanager
    def _collective(self) -> Iterator[object]:
        with exclusive():
            handle = self._handle()
            with self._session.agreement():
                yield handle


def _fortran_handle(comm: Any) -> int | None:
    if comm is None:
        return None
    from mpi4py import MPI

    if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
        raise ArgumentError("comm must be an intracommunicator of mpi4py")
    theirs, ours = (
        " ".join(version.rstrip("\0").partition("\n")[0].split())
        for version in (MPI.Get_library_version(), _native.mpi_version())
    )
    if theirs != ours:
        raise ArgumentError(f"mpi4py runs on '{theirs}', but hierax on '{ours}'")
    return int(comm.py2f())


class World(NamedTuple):
    rank: int
    size: int


def world() -> World:
    """This process's rank among all that were launched, and their number. All must call it."""
    with exclusive():
        session = Session(None)
        _native.close(session.native)
    return World(session.rank, session.size)
