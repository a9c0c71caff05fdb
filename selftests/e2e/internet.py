"""The other end of the network tests: a resolver, two web servers, a proxy and some awkward peers.

Run in its own network namespace, in a directory that has site.pem. It writes what it is asked to
queries.log, requests.log and proxy.log.
"""
import base64
import http.server
import select
import socket
import socketserver
import ssl
import struct
import threading
import time

import hub

SERVER = "10.9.0.2"
ZONE = {
    "six.test": ["fd09::2"],
    "flaky.test": ["fd09::99", "10.9.0.99", "10.9.0.98", SERVER],
    "loop.test": ["127.0.0.1"],
    "mapped.test": ["::ffff:127.0.0.1"],
    "zero.test": ["0.0.0.0"],
    "own.test": ["10.9.0.1"],
    "link.test": ["169.254.7.7"],
    "both.test": ["10.9.0.3", SERVER],
    "third.test": ["10.9.0.3"],
}
for known in ("good", "other", "a.b.wild", "wild", "db.corp", "xn--bcher-kva", "slow"):
    ZONE[known + ".test"] = [SERVER]
ZONE.update({name: [hub.ADDRESS] for name in hub.NAMES})


def log(name, line):
    with open(name + ".log", "a") as file:
        print(line, file=file)


class Resolver(socketserver.BaseRequestHandler):
    def handle(self):
        query, sock = self.request
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1:at + 1 + query[at]].decode().lower())
            at += query[at] + 1
        name, kind = ".".join(labels), struct.unpack_from("!H", query, at + 1)[0]
        log("queries", name)
        if name == "slow.test":
            return
        family = socket.AF_INET6 if kind == 28 else socket.AF_INET
        found = [socket.inet_pton(family, text) for text in ZONE.get(name, []) if (":" in text) == (kind == 28)]
        flags = 0x8180 if name in ZONE else 0x8183
        reply = query[:2] + struct.pack("!5H", flags, 1, len(found), 0, 0) + query[12:at + 5]
        for address in found:
            reply += struct.pack("!3HIH", 0xC00C, kind, 1, 1, len(address)) + address
        sock.sendto(reply, self.client_address)


class Site(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        log("requests", self.headers["Host"])
        if self.path != "/":
            super().do_GET()
            return
        body = f"site {self.headers['Host']} at {self.connection.getsockname()[0].removeprefix('::ffff:')}\n".encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class SecureSite(Site):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("site.pem")
    context.sni_callback = lambda sock, name, context: log("requests", name)

    def setup(self):
        self.request = self.context.wrap_socket(self.request, server_side=True)
        super().setup()


class Mail(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\n")
        for line in self.rfile:
            log("requests", line.decode().strip())
            self.wfile.write(b"250 " + line)


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(4096):
            log("requests", data.decode().strip())
            self.request.sendall(data)


class Silent(socketserver.BaseRequestHandler):
    def handle(self):
        time.sleep(3600)


class Proxy(Site):
    def do_CONNECT(self):
        log("proxy", self.path)
        if self.headers["Proxy-Authorization"] != "Basic " + base64.b64encode(b"ana:p@ss").decode():
            self.send_error(407)
            return
        name, _, port = self.path.rpartition(":")
        server = socket.create_connection((ZONE.get(name, [SERVER])[0], int(port)))
        self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
        self.close_connection = True
        other = {server: self.connection, self.connection: server}
        while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
            other[ready].sendall(data)


class Server(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6
    request_queue_size = 128

    def finish_request(self, request, address):
        is_hub = request.getsockname()[0].endswith(hub.ADDRESS)
        (hub.Hub if is_hub else self.RequestHandlerClass)(request, address, self)


servers = [socketserver.UDPServer((SERVER, 53), Resolver)]
for port, handler in (80, Site), (8080, Site), (443, SecureSite), (25, Mail), (7, Echo), (8000, Silent), (3128, Proxy):
    servers.append(Server(("::", port), handler))
for server in servers:
    threading.Thread(target=server.serve_forever).start()
log("ready", "")
