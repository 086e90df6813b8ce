"""Running fits in a child process that dies when one takes too long."""

import contextlib
import math
import multiprocessing
import os
import signal
import time
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Generic, TypeVar

from threadpoolctl import ThreadpoolController

from problem import Weights

Answer = TypeVar("Answer")
# A child's first fit that is this brief is mostly late imports and page faults, so it is redone.
WARM_UP_SECONDS = 0.05


class FitError(Exception):
    """The solver raised an error or crashed."""


class Clock:
    """Times its block. The alarm has no handler, so it ends the process even in native code."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.seconds = math.nan

    def __enter__(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, self.limit if math.isfinite(self.limit) else 0)
        self.start = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self.start
        signal.setitimer(signal.ITIMER_REAL, 0)


# Trains at one tolerance or iteration count, with only the training inside `with clock`.
Fit = Callable[[float, Clock], list[Weights]]


def serve(
    fit: Callable[[float, Clock], object], threads: int, pipe: Connection, parent_end: Connection
) -> None:
    parent_end.close()
    os.register_at_fork(after_in_child=pipe.close)  # or a fit's helpers would hide its death
    os.setpgid(0, 0)  # so that a command that the fit starts can be ended with it
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # peers chatter on stdout, where the tables go
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    warnings.simplefilter("ignore")  # stopping early on purpose draws convergence warnings
    # Setting a BLAS's threads starts them, and they would spin beside the first fit.
    pools = ThreadpoolController()
    unlike = [pool["filepath"] for pool in pools.info() if pool["num_threads"] != threads]
    with pools.select(filepath=unlike).limit(limits=threads), contextlib.suppress(EOFError):
        while True:
            value, clock = pipe.recv()
            try:
                answer = fit(value, clock)
                pipe.send((clock.seconds, answer))
            except Exception as error:
                pipe.send(FitError(f"{type(error).__name__}: {error}"))


class Worker(Generic[Answer]):
    """A forked child that inherits the prepared data and stays warm between fits.

    The parent must never train: OpenMP hangs in the fork of a process that has used it.
    """

    def __init__(self, fit: Callable[[float, Clock], Answer], threads: int) -> None:
        self.fit = fit
        self.threads = threads
        self.process: BaseProcess | None = None

    def run(self, value: float, limit: float) -> tuple[float, Answer] | None:
        """Seconds and the answer, or None if the fit outlasted `limit`."""
        if self.process is None:
            self.start()
            first = self.ask(value, limit)
            if first is None or first[0] > WARM_UP_SECONDS:
                return first
        return self.ask(value, limit)

    def ask(self, value: float, limit: float) -> tuple[float, Answer] | None:
        self.pipe.send((value, Clock(limit)))
        try:
            answer: tuple[float, Answer] | FitError = self.pipe.recv()
        except EOFError:
            status = self.close()
            if status == -signal.SIGALRM:
                return None
            raise FitError(f"crashed with status {status}") from None
        if isinstance(answer, FitError):
            raise answer
        return answer

    def start(self) -> None:
        context = multiprocessing.get_context("fork")
        self.pipe, child_end = context.Pipe()
        self.process = context.Process(
            target=serve, args=(self.fit, self.threads, child_end, self.pipe)
        )
        self.process.start()
        child_end.close()

    def close(self) -> int | None:
        """End the child and whatever it started, and return its exit status."""
        process, self.process = self.process, None
        if process is None or process.pid is None:
            return None
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        self.pipe.close()
        process.join()
        return process.exitcode
