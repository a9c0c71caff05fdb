"""websocket.py HOST: logs in with $TOKEN, prints the greeting, and then the echo of one message."""
import os
import socket
import ssl
import sys


def read_message(stream):
    parts = []
    while True:
        first, size = stream.read(2)
        payload = stream.read(size)
        if first & 0x08:
            print("control", payload.decode())
            continue
        parts.append(payload)
        if first & 0x80:
            return b"".join(parts).decode()


host = sys.argv[1]
sock = ssl.create_default_context().wrap_socket(socket.create_connection((host, 443)), server_hostname=host)
sock.sendall(f"GET /socket HTTP/1.1\r\nHost: {host}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
             f"Sec-WebSocket-Key: a2V5\r\nAuthorization: Bearer {os.environ['TOKEN']}\r\n\r\n".encode())
stream = sock.makefile("rb")
print(stream.readline().decode().strip())
while stream.readline().strip():
    pass
print(read_message(stream))
# It ends as the token begins, and must not be held back for that.
sock.sendall(b"\x81\x88\0\0\0\0" + b"for real")
print(read_message(stream))
