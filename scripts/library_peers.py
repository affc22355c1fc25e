"""Prints the median rate of a real library routine: library_peers.py THREADS fp64|fp32|copy [BYTES]."""

import array
import ctypes
import mmap
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def median_rate(amount: float, work: Callable[[], object]) -> float:
    rates = []
    for _ in range(6):
        started = time.perf_counter()
        work()
        rates.append(amount / (time.perf_counter() - started))
    return statistics.median(rates[1:])


def huge_buffer(size: int, element: bytes) -> "ctypes.Array[ctypes.c_char]":
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_HUGEPAGE)
    memory.write(element * (size // len(element)))
    return (ctypes.c_char * size).from_buffer(memory)


def gemm(double: bool, threads: int) -> float:
    edge = 1024 * round(1.5 * threads ** (1 / 3))
    blas = ctypes.CDLL("libopenblas.so.0")
    routine, real = (blas.cblas_dgemm, ctypes.c_double) if double else (blas.cblas_sgemm, ctypes.c_float)
    code = "d" if double else "f"
    half = array.array(code, [0.5]).tobytes()
    a, b, c = (huge_buffer(edge * edge * len(half), half) for _ in range(3))
    row_major, as_it_is = 101, 111
    shape = (row_major, as_it_is, as_it_is, edge, edge, edge)
    rate = median_rate(2 * edge**3, lambda: routine(*shape, real(1), a, edge, b, edge, real(0), c, edge))
    if array.array(code, bytes(c)[-len(half) :])[0] != edge / 4:
        sys.exit("OpenBLAS gave a wrong product")
    return rate


def copy(size: int, threads: int) -> float:
    share = size // threads
    pairs = [(huge_buffer(share, b"\1"), huge_buffer(share, b"\2")) for _ in range(threads)]
    cpus = sorted(os.sched_getaffinity(0), reverse=True)

    def copy_share(member: int) -> None:
        os.sched_setaffinity(0, {cpus[member]})
        ctypes.memmove(*pairs[member], share)

    with ThreadPoolExecutor(threads) as pool:
        return median_rate(2 * share * threads, lambda: list(pool.map(copy_share, range(threads))))


if __name__ == "__main__":
    count, work = int(sys.argv[1]), sys.argv[2]
    print(copy(int(sys.argv[3]), count) if work == "copy" else gemm(work == "fp64", count))
