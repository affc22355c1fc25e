"""Joins two new tap devices, and holds every packet back:  slow_cable.py NAME NAME MILLISECONDS"""

import collections
import contextlib
import fcntl
import os
import select
import struct
import sys
import time

# From linux/if_tun.h.
TUNSETIFF, TAP_WITHOUT_HEADERS = 0x400454CA, 0x1002


def open_tap(name):
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", name.encode(), TAP_WITHOUT_HEADERS))
    return tap


def main(first, second, milliseconds):
    taps = [open_tap(first), open_tap(second)]
    other_end = dict(zip(taps, reversed(taps), strict=True))
    print("ready", flush=True)
    under_way = collections.deque()
    while True:
        pause = max(0, under_way[0][0] - time.monotonic()) if under_way else None
        for tap in select.select(taps, [], [], pause)[0]:
            under_way.append((time.monotonic() + float(milliseconds) / 1000, other_end[tap], os.read(tap, 65536)))
        while under_way and under_way[0][0] <= time.monotonic():
            # The other end may still be down.
            with contextlib.suppress(OSError):
                os.write(*under_way.popleft()[1:])


if __name__ == "__main__":
    main(*sys.argv[1:])
