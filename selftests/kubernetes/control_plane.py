"""A real kube-apiserver and etcd on loopback, with the chart installed. Neither loads anything into the kernel."""
import base64
import contextlib
import json
import os
import re
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import traceback
import urllib.error
import urllib.request
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
PROGRAMS = TOP / "build/kubernetes"
PATIENCE = 120  # ends a hang, and measures nothing


def same(got, expected):
    assert got == expected, f"got {got!r:.2000}, expected {expected!r:.2000}"


def has(whole, *parts):
    for part in parts:
        assert part in whole, f"{part!r} is not in {whole!r:.2000}"


def eventually(condition, patience=PATIENCE):
    give_up = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < give_up, "never came true"
        time.sleep(patience / 300)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Refused(Exception):
    pass


def refusal(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except Refused as refused:
        return str(refused)
    return ""


class ControlPlane(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.directory.chmod(0o755)
        self.port, self.etcd, self.token = free_port(), f"http://127.0.0.1:{free_port()}", os.urandom(16).hex()
        self.url, self.authority = f"https://127.0.0.1:{self.port}", self.directory / "apiserver.crt"
        self.opener = self.server = None

    def spawn(self, name, *command, **options):
        with (self.directory / f"{name}.log").open("a") as log:
            process = subprocess.Popen(command, cwd=self.directory, stderr=log,
                                       **{"stdin": subprocess.DEVNULL, "stdout": log, "env": {}, **options})
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def start(self, *namespaces):
        (self.directory / "tokens").write_text(f"{self.token},admin,admin,system:masters\n")
        (self.directory / "audit.json").write_text(json.dumps({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["ResponseStarted", "ResponseComplete"],
            "rules": [{"level": "Metadata", "users": ["system:serviceaccount:cordon:cordon-node"]}]}))
        subprocess.run(["openssl", "genrsa", "-out", self.directory / "accounts.key"], check=True, capture_output=True)
        self.spawn("etcd", PROGRAMS / "usr/bin/etcd", "--listen-client-urls", self.etcd, "--advertise-client-urls",
                   self.etcd, "--listen-peer-urls", f"http://127.0.0.1:{free_port()}", "--unsafe-no-fsync")
        self.start_server()
        (self.directory / "kubeconfig").write_text(self.kubeconfig(self.url))
        for namespace in "cordon", *namespaces:
            self.add_namespace(namespace)
        self.tool("helm", "install", "cordon", TOP / "kubernetes/chart", "--namespace", "cordon",
                  "--set", "secrets.team-a={github}")

    def start_server(self):
        self.server = self.spawn(
            "server", PROGRAMS / "bin/kube-apiserver", f"--etcd-servers={self.etcd}", "--cert-dir=.",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--token-auth-file=tokens",
            "--authorization-mode=RBAC", "--allow-privileged", "--service-account-issuer=https://cluster.test",
            "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
            "--audit-policy-file=audit.json", "--audit-log-path=audit.jsonl", "--permit-address-sharing")
        eventually(self.is_ready)

    def stop_server(self):
        self.server.kill()
        self.server.wait()

    def is_ready(self):
        assert self.server.poll() is None, (self.directory / "server.log").read_text()[-2000:]
        try:
            self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(
                context=ssl.create_default_context(cafile=self.authority)))
            return self.call("GET", "/readyz") and self.call("GET", "/api/v1/namespaces/default/services/kubernetes")
        except (OSError, Refused):
            return False

    def kubeconfig(self, url):
        authority = base64.b64encode(self.authority.read_bytes()).decode()
        return json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority-data": authority}}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]})

    def tool(self, name, *arguments, **options):
        done = subprocess.run([PROGRAMS / "bin" / name, *arguments], text=True, capture_output=True, **options,
                              env={"HOME": self.directory, "KUBECONFIG": self.directory / "kubeconfig"})
        assert not done.returncode, done.stdout + done.stderr
        return done.stdout

    def call(self, method, path, body=None, token=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = urllib.request.Request(self.url + path, body and json.dumps(body).encode(), method=method,
                                         headers={"Authorization": f"Bearer {token or self.token}",
                                                  "Content-Type": kind})
        try:
            with self.opener.open(request, timeout=PATIENCE) as reply:
                return json.load(reply) if "json" in reply.headers["Content-Type"] else reply.read()
        except urllib.error.HTTPError as error:
            raise Refused(f"{error.code} {error.read().decode()}") from None

    def add_namespace(self, name):
        """With what the controllers would add, since none is running."""
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        self.call("POST", f"/api/v1/namespaces/{name}/serviceaccounts", {"metadata": {"name": "default"}})
        self.call("POST", f"/api/v1/namespaces/{name}/configmaps",
                  {"metadata": {"name": "kube-root-ca.crt"}, "data": {"ca.crt": self.authority.read_text()}})

    def add_secret(self, namespace, name, value):
        self.call("POST", f"/api/v1/namespaces/{namespace}/secrets",
                  {"metadata": {"name": name}, "stringData": {"token": value}})

    def add_pod(self, namespace, name, labels, node="guest", container=None, query="", **spec):
        return self.call("POST", f"/api/v1/namespaces/{namespace}/pods{query}", {
            "metadata": {"name": name, "labels": labels},
            "spec": {"nodeName": node, "runtimeClassName": "cordon", "terminationGracePeriodSeconds": 0,
                     "containers": [{"name": "agent", "image": "agent:1", **(container or {})}], **spec}})

    def add_profile(self, namespace, name, selector, profile, **spec):
        return self.call("POST", profile_path(namespace, ""), {
            "apiVersion": "cordon.example/v1", "kind": "CordonProfile" if namespace else "ClusterCordonProfile",
            "metadata": {"name": name}, "spec": {"podSelector": selector, "profile": profile, **spec}})

    def change_profile(self, namespace, name, **spec):
        self.call("PATCH", profile_path(namespace, name), {"spec": spec})

    def status(self, namespace, name):
        """By node, for the profile as it is now."""
        found = self.call("GET", profile_path(namespace, name))
        return {entry["name"]: entry for entry in found.get("status", {}).get("nodes", [])
                if entry["observedGeneration"] == found["metadata"]["generation"]}


def profile_path(namespace, name):
    kind = f"namespaces/{namespace}/cordonprofiles" if namespace else "clustercordonprofiles"
    return f"/apis/cordon.example/v1/{kind}/{name}".rstrip("/")


def run_tests(names, *arguments, logs):
    """In order, and up to the first failure, since each builds on those before it."""
    for name, test in list(names.items()):
        if not name.startswith("test_"):
            continue
        began = time.monotonic()
        try:
            test(*arguments)
            print("ok -", name[5:].replace("_", " "), f"# {(time.monotonic() - began) * 1000:.0f} ms", flush=True)
        except Exception:
            print(re.sub("(?m)^", "# ", traceback.format_exc() + logs()))
            print("not ok -", name[5:].replace("_", " "), flush=True)
            sys.exit(1)
