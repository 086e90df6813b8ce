"""An Ethernet switch that holds every frame for a while, for kernels without netem.

    delay_switch.py SECONDS PORT...

The last byte of a host's hardware address is its port's number, from 1. Ends when stdin closes.
"""

import collections
import os
import select
import socket
import sys
import time

ALL_PROTOCOLS = 3
SOL_PACKET = 263
SO_RCVBUFFORCE, SO_SNDBUFFORCE = 33, 32
# With this header a frame stays as large as TCP made it, and needs no checksum.
PACKET_VNET_HDR, HEADER_BYTES = 15, 10
PACKET_IGNORE_OUTGOING = 23
MOST_FRAME_BYTES = 1 << 17
QUEUE_BYTES = 1 << 26


def open_port(name: str) -> socket.socket:
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    port.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    port.setsockopt(SOL_PACKET, PACKET_IGNORE_OUTGOING, 1)
    port.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, QUEUE_BYTES)
    port.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, QUEUE_BYTES)
    port.bind((name, ALL_PROTOCOLS))
    return port


def forward(frame: bytes, source: socket.socket, ports: list[socket.socket]) -> None:
    address = frame[HEADER_BYTES : HEADER_BYTES + 6]
    to_all = address[0] & 1
    for port in ports if to_all else ports[address[5] - 1 : address[5]]:
        if port is not source:
            port.send(frame)


def switch(delay: float, ports: list[socket.socket]) -> None:
    held: collections.deque[tuple[float, bytes, socket.socket]] = collections.deque()
    while True:
        wait = max(0.0, held[0][0] - time.monotonic()) if held else None
        ready = select.select([sys.stdin, *ports], [], [], wait)[0]
        if sys.stdin in ready:
            return
        now = time.monotonic()
        arrivals = (port for port in ports if port in ready)
        held.extend((now + delay, port.recv(MOST_FRAME_BYTES), port) for port in arrivals)
        while held and held[0][0] <= now:
            forward(*held.popleft()[1:], ports)


def main() -> None:
    ports = [open_port(name) for name in sys.argv[2:]]
    # Ranks outnumber the cores, and the delay should not grow with their load.
    os.setpriority(os.PRIO_PROCESS, 0, os.getpriority(os.PRIO_PROCESS, 0) - 15)
    print("ready", flush=True)
    switch(float(sys.argv[1]), ports)


if __name__ == "__main__":
    main()
