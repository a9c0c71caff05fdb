"""Connections between the guest and this machine's loopback, over the guest's stdin and stdout.

Run in the guest, it stands in for the API server's address, and runs the commands that it is sent.
"""
import contextlib
import itertools
import socket
import struct
import subprocess
import sys
import threading

HEADER = struct.Struct("!iI")  # a connection from the guest, or below zero a command; and a size


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


class Tunnel:
    """A packet with no data closes its connection. @connect gives the socket for one that is new."""

    def __init__(self, source, sink, connect):
        self.source, self.sink, self.connect, self.lock, self.sockets = source, sink, connect, threading.Lock(), {}

    def send(self, number, data):
        with self.lock:
            self.sink.write(HEADER.pack(number, len(data)) + data)
            self.sink.flush()

    def carry(self, number, connection):
        def forward():
            with contextlib.suppress(OSError):
                while data := connection.recv(1 << 16):
                    self.send(number, data)
            with contextlib.suppress(OSError):
                self.send(number, b"")
            connection.close()

        self.sockets[number] = connection
        in_background(forward)

    def serve(self):
        while len(header := self.source.read(HEADER.size)) == HEADER.size:
            number, size = HEADER.unpack(header)
            data = self.source.read(size)
            try:
                if number not in self.sockets and data:
                    self.carry(number, self.connect())
                if data:
                    self.sockets[number].sendall(data)
                elif number in self.sockets:
                    self.sockets[number].shutdown(socket.SHUT_RDWR)
            except OSError:
                if data:
                    self.send(number, b"")


def open_shell():
    ours, theirs = socket.socketpair()
    with theirs:
        subprocess.Popen(["bash", "-ec", 'read -rd "" script; eval "$script" </dev/null'],
                         stdin=theirs, stdout=theirs, stderr=theirs)
    return ours


def accept(tunnel, listener):
    for number in itertools.count(1):
        tunnel.carry(number, listener.accept()[0])


if __name__ == "__main__":
    guests_end = Tunnel(sys.stdin.buffer, sys.stdout.buffer, open_shell)
    in_background(accept, guests_end, socket.create_server(("", 443)))
    guests_end.serve()
