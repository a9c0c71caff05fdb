"""A server that wants a token: an API, a git host, two registries, and paths that echo in awkward ways.

It writes each request to hub.log, with its Authorization. Part of internet.py.
"""
import base64
import gzip
import hashlib
import http.server
import io
import json
import os
import ssl
import struct
import tarfile
import time
import urllib.parse
import zipfile
import zlib

import forge

ADDRESS = "10.9.0.4"
NAMES = ("api.test", "elsewhere.test", "forged.test", "misnamed.test", "github.com", "api.github.com", "gitlab.com",
         "git.corp.test")
TOKEN = "real/Secret+0123456789abcdef"


def context_from(file):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


def choose_certificate(sock, name, context):
    if name == "forged.test":
        sock.context = context_from("forged.pem")


def npm_package():
    manifest, out = json.dumps({"name": "@acme/lib", "version": "1.0.0"}).encode(), io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(manifest)
        archive.addfile(entry, io.BytesIO(manifest))
    return gzip.compress(out.getvalue(), mtime=0)


def wheel():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("lib-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: lib\nVersion: 1.0\n")
        archive.writestr("lib-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    return out.getvalue()


def frame(first, payload):
    size = bytes([len(payload)]) if len(payload) < 126 else struct.pack("!BH", 126, len(payload))
    return bytes([first]) + size + payload


class Hub(forge.Forge, http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    context = context_from("site.pem")
    context.sni_callback = choose_certificate

    def setup(self):
        if self.request.getsockname()[1] == 443:
            self.request = self.context.wrap_socket(self.request, server_side=True)
        super().setup()

    def log_message(self, *arguments):
        pass

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.serve
        raise AttributeError(name)

    def handle_expect_100(self):
        if self.path != "/too-large":
            return super().handle_expect_100()
        self.reply(b"too large\n", 413)
        self.close_connection = True
        return False

    def read_parts(self):
        if not self.headers["Transfer-Encoding"]:
            yield self.rfile.read(int(self.headers["Content-Length"] or 0))
            return
        while size := int(self.rfile.readline(), 16):
            yield self.rfile.read(size + 2)[:-2]
        self.rfile.readline()

    def read_body(self):
        return b"".join(self.read_parts())

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def reply_in_chunks(self, chunks):
        self.reply(b"", Content_Length=None, Transfer_Encoding="chunked")
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            time.sleep(0.02)
        self.wfile.write(b"0\r\n\r\n")

    def serve(self):
        self.login = self.headers["Authorization"] or self.headers["Private-Token"] or "-"
        if self.login.startswith("Basic "):
            self.login = base64.b64decode(self.login[6:]).decode()
        with open("hub.log", "a") as log:
            print(self.command, self.headers["Host"] + self.path, self.login, file=log)
        if self.path == "/acme/sink.git/git-receive-pack":
            return self.count_push()
        self.body = self.read_body()
        kind, _, self.rest = self.path[1:].partition("/")
        if hasattr(Hub, "open_" + kind):
            getattr(self, "open_" + kind)()
        elif TOKEN not in self.login:
            self.reply(b"who are you?\n", 401, WWW_Authenticate='Basic realm="hub"')
        else:
            getattr(self, "private_" + kind, self.private_user)()

    def private_user(self):
        self.reply(b'{"login": "ana"}\n', Content_Type="application/json")

    def private_npm(self):
        if self.rest.endswith(".tgz"):
            return self.reply(npm_package())
        archive = {"tarball": "https://api.test/npm/lib.tgz", "shasum": hashlib.sha1(npm_package()).hexdigest()}
        version = {"name": "@acme/lib", "version": "1.0.0", "dist": archive}
        listing = {"name": "@acme/lib", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        self.reply(json.dumps(listing).encode(), 200 if self.rest.lower() == "@acme%2flib" else 404)

    def private_simple(self):
        page = b'<a href="lib-1.0-py3-none-any.whl">lib-1.0-py3-none-any.whl</a>'
        self.reply(wheel() if self.rest.endswith(".whl") else page, Content_Type="text/html")

    def open_public(self):
        self.reply(f"{self.command} {self.path}\n".encode())

    def open_signed(self):
        from botocore import auth, awsrequest, credentials

        claim = dict(part.strip().split("=", 1) for part in self.login.partition(" ")[2].split(","))
        key, _, region, service, _ = claim["Credential"].split("/")
        headers = {name: self.headers[name] for name in claim["SignedHeaders"].split(";")}
        request = awsrequest.AWSRequest(self.command, "https://api.test" + self.path, headers, self.body)
        request.context["timestamp"] = self.headers["X-Amz-Date"]
        signer = (auth.S3SigV4Auth if service == "s3" else auth.SigV4Auth)(credentials.Credentials(key, TOKEN), service,
                                                                           region)
        is_right = claim["Signature"] == signer.signature(signer.string_to_sign(request,
                                                                                signer.canonical_request(request)),
                                                          request)
        self.reply(b"{}" if service != "s3" else b"", 200 if is_right else 403, X_Amzn_Errortype=None if is_right
                   else "BadSignature")

    def open_sum(self):
        self.reply(f"{len(self.body)} {hashlib.sha256(self.body).hexdigest()}\n".encode())

    def open_port(self):
        self.reply(f"{self.client_address[1]}\n".encode())
        self.close_connection = self.rest == "last"

    def open_drop(self):
        self.close_connection = True

    def open_hop(self):
        self.reply(f"{self.headers['X-Hop']} {self.headers['X-End']}\n".encode(), Connection="X-Back", X_Back="1")

    def open_zeros(self):
        self.reply(b"", Content_Length=int(self.rest) << 20)
        for _ in range(int(self.rest)):
            self.wfile.write(bytes(1 << 20))

    def open_cut(self):
        self.reply(b"", Content_Length=None, Transfer_Encoding="chunked")
        self.wfile.write(b"4\r\nhalf\r\n")
        self.close_connection = True

    def open_events(self):
        def chunks():
            yield b"first\n"
            while not os.path.exists("go-on"):
                time.sleep(0.05)
            yield b"second\n"
        self.reply_in_chunks(chunks())

    def open_redirect(self):
        self.reply(b"", 302, Location=urllib.parse.unquote(self.rest))

    def open_echo(self):
        text = f"<{self.headers['Authorization']}>\n".encode()
        replies = {
            "plain": lambda: self.reply(text),
            "header": lambda: self.reply(b"", X_Seen=text.decode().strip()),
            "gzip": lambda: self.reply(gzip.compress(text), Content_Encoding="gzip"),
            "deflate": lambda: self.reply(zlib.compress(text), Content_Encoding="deflate"),
            "twice": lambda: self.reply(gzip.compress(gzip.compress(text)), Content_Encoding="gzip, gzip"),
            "chunks": lambda: self.reply_in_chunks([text[:20], text[20:21], text[21:]]),
            "url": lambda: self.reply(urllib.parse.quote(text, safe="<> \n").encode()),
            "json": lambda: self.reply(text.replace(b"/", b"\\/")),
            "unknown": lambda: self.reply(text[::-1], Content_Encoding="backwards"),
            "transfer": lambda: self.reply(gzip.compress(text), Transfer_Encoding="gzip"),
        }
        replies[self.rest]()

    def open_socket(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        self.reply(b"", 101, Content_Length=None, Upgrade="websocket", Connection="Upgrade",
                   Sec_WebSocket_Accept=base64.b64encode(hashlib.sha1(key.encode()).digest()).decode())
        text = self.login.encode()
        self.wfile.write(frame(0x01, text[:15]) + frame(0x89, text) + frame(0x80, text[15:]))
        while start := self.rfile.read(2):
            mask, payload = self.rfile.read(4), self.rfile.read(start[1] & 0x7F)
            self.wfile.write(frame(start[0], bytes(byte ^ mask[i % 4] for i, byte in enumerate(payload))))
        self.close_connection = True
