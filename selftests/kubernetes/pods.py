"""The whole way: the chart's pod and confined pods under a real kubelet and containerd in the guest.

The API server is too slow there, so it runs on this machine's loopback, and tunnel.py leads to it. No
controller or scheduler runs: the test makes the DaemonSet's pod from its template, and names each pod's node.
"""
import itertools
import json
import os
import re
import shlex
import shutil
import socket
import subprocess

from control_plane import TOP, ControlPlane, eventually, has, profile_path, run_tests, same
from tunnel import Tunnel, in_background

PATIENCE = 600
DENIED = "'/etc/secret': Permission denied"
# It tries the same things each time that it is asked to, and once before anything else.
SCRIPT = """try() { for host in good.test other.test; do wget -qO- $host; done; cat /etc/secret; echo $GITHUB_TOKEN; }
try >/out/first 2>&1; touch /out/started
while :; do read -r _ </out/ask; try >/out/answer 2>&1; done"""


class Guest:
    def __init__(self, plane):
        images, root = plane.directory / "images", plane.directory / "root"
        for directory in images, root / "bin", root / "etc":
            directory.mkdir(parents=True)
        shutil.copy(TOP / "build/cordon-image.tar", images)
        shutil.copy("/bin/busybox", root / "bin")
        for applet in "sh", "wget", "cat", "touch", "sleep":
            (root / "bin" / applet).symlink_to("busybox")
        (root / "etc/secret").write_text("the image's secret\n")
        subprocess.run([TOP / "kubernetes/pack-image", root, "agent:1", images / "agent.tar", "sleep", "9999"],
                       check=True)
        process = plane.spawn(
            "guest", TOP / "qemu-test/run", "--bare", "--cpus", "1", "--memory", "4G", "--timeout", "3600",
            "--share", images, "--", "/usr/bin/python3", "-B", TOP / "selftests/kubernetes/tunnel.py",
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ)
        plane.callback(process.wait)
        plane.callback(process.terminate)
        self.numbers = itertools.count(-1, -1)
        self.tunnel = Tunnel(process.stdout, process.stdin, lambda: socket.create_connection(("127.0.0.1", plane.port)))
        in_background(self.tunnel.serve)
        self.run(f"echo {shlex.quote(plane.kubeconfig('https://10.0.0.1'))} >/run/kubeconfig\n"
                 f"cd {shlex.quote(str(TOP))}; selftests/kubernetes/start-node {images}")

    def run(self, script):
        ours, theirs = socket.socketpair()
        self.tunnel.carry(next(self.numbers), theirs)
        with ours:
            ours.settimeout(PATIENCE)
            ours.sendall(f"{script}\necho -n finished\0".encode())
            output = ours.makefile(errors="replace").read()
        assert output.endswith("finished"), output
        return output.removesuffix("finished")

    def ask(self):
        return self.run("echo >/srv/out/ask; cat /srv/out/answer")

    def logs(self):
        return self.run("tail -n 12 /var/log/{kubelet,containerd}.log /var/log/pods/*/*/*.log | cut -c-500 || true")


def pod_status(plane, name):
    return plane.call("GET", f"/api/v1/namespaces/team-a/pods/{name}")["status"]


def is_in_force(plane, namespace, name):
    return plane.status(namespace, name).get("guest", {}).get("inForce")


def test_the_charts_pod_loads_cordon(plane, guest):
    template = plane.call("GET", "/apis/apps/v1/namespaces/cordon/daemonsets/cordon")["spec"]["template"]
    plane.call("POST", "/api/v1/namespaces/cordon/pods",
               {"metadata": {"name": "cordon"}, "spec": {**template["spec"], "nodeName": "guest"}})
    eventually(lambda: guest.run("cat /var/log/pods/cordon_*/*/*.log 2>&1 || true").count(": ready, with") == 2,
               PATIENCE)
    guest.run("test -x /opt/cordon/bin/cordon-runtime")


def test_the_manuals_profile_confines_a_pod_from_its_start_and_what_is_run_in_it_later(plane, guest):
    profile, pod = re.findall("```yaml\n(apiVersion.*?)```", (TOP / "docs/kubernetes.md").read_text(), re.DOTALL)
    plane.add_secret("team-a", "github", "real/Secret+0123456789abcdef")
    plane.tool("kubectl", "apply", "-f-", input=profile.replace("api.anthropic.com", "good.test"))
    plane.add_profile("", "baseline", {}, {"extends": ["container"], "allow": {"connect": ["*"]},
                                           "deny": {"read": ["/etc/secret"]}}, namespaces=["team-a"])
    pod = json.loads(plane.tool("kubectl", "create", "--dry-run=client", "-ojson", "-f-", input=pod))
    guest.run("mkdir -m777 /srv/out; mkfifo -m666 /srv/out/{ask,answer}")
    later = {"exec": {"command": ["sh", "-c", "{ cat /etc/secret; echo $GITHUB_TOKEN; } >/out/later 2>&1"]}}
    plane.add_pod("team-a", "agent", pod["metadata"]["labels"], runtimeClassName=pod["spec"]["runtimeClassName"],
                  volumes=[{"name": "out", "hostPath": {"path": "/srv/out"}}], securityContext={"runAsUser": 1000},
                  container={"command": ["sh", "-c", SCRIPT], "lifecycle": {"postStart": later},
                             "volumeMounts": [{"name": "out", "mountPath": "/out"}]})
    eventually(lambda: guest.run("cd /srv/out; test -e started && grep -s placeholder later || true"), PATIENCE)
    has(guest.run("cat /srv/out/first"), "site good.test at 10.9.0.2", "bad address 'other.test'", DENIED,
        "cordon_placeholder_GITHUB_TOKEN")
    has(guest.run("cat /srv/out/later"), DENIED)
    eventually(lambda: is_in_force(plane, "team-a", "agent"))


def test_the_trail_names_the_pod_and_its_denials_become_a_few_events(plane, guest):
    def messages():
        return [event["message"] for event in plane.call("GET", "/api/v1/namespaces/team-a/events")["items"]
                if event["reason"] == "Denied" and event["involvedObject"]["name"] == "agent"]

    has(guest.run("cordon audit --denied --json --cell team-a/agent"), '"pod":"agent","namespace":"team-a"')
    eventually(lambda: any("read /etc/secret by busybox (cluster:baseline" in message for message in messages()))
    for _ in range(12):
        guest.ask()
    eventually(lambda: len(messages()) >= 10)
    assert len(messages()) < 20 < guest.run("cordon audit --denied --cell team-a/agent").count("\n")


def test_a_changed_profile_reaches_the_running_pod(plane, guest):
    plane.change_profile("team-a", "agent", profile={"allow": {"connect": ["other.test"]}})
    eventually(lambda: is_in_force(plane, "team-a", "agent"))
    has(guest.ask(), "bad address 'good.test'", "site other.test")

    plane.call("DELETE", profile_path("", "baseline"))
    eventually(lambda: "the image's secret" in guest.ask())
    plane.add_profile("", "newer", {}, {"extends": ["container"], "deny": {"read": ["/etc/secret"]}},
                      namespaces=["team-a"])
    eventually(lambda: is_in_force(plane, "", "newer"))
    has(guest.ask(), DENIED, "bad address 'other.test'")
    same(pod_status(plane, "agent")["containerStatuses"][0]["restartCount"], 0)


def test_a_pod_whose_profile_is_bad_does_not_start_and_says_why(plane, guest):
    plane.add_profile("team-a", "bad", {"matchLabels": {"app": "bad"}}, {"denny": {}})
    plane.add_pod("team-a", "bad", {"app": "bad"}, restartPolicy="Never")
    eventually(lambda: "did you mean" in json.dumps(pod_status(plane, "bad")), PATIENCE)


def test_with_no_api_server_the_profiles_hold_across_a_restart_of_cordon(plane, guest):
    def starts():
        return guest.run("cat /var/log/pods/cordon_*/cordond/*.log | grep ': ready, with' || true")

    before = starts()
    plane.stop_server()
    guest.run("pkill -KILL -x cordon-node; pkill -KILL -x cordond")
    has(guest.ask(), DENIED)
    eventually(lambda: starts() not in (before, ""), PATIENCE)
    guest.run("rm /srv/out/started; pkill -KILL -U 1000 -x sh")
    eventually(lambda: "started" in guest.run("ls /srv/out"), PATIENCE)
    has(guest.run("cat /srv/out/first"), DENIED, "cordon_placeholder_GITHUB_TOKEN")


if __name__ == "__main__":
    with ControlPlane() as control_plane:
        control_plane.start("team-a")
        node = Guest(control_plane)
        run_tests(globals(), control_plane, node, logs=lambda: node.logs() + str(
            [profile.get("status") for namespace in ("", "team-a")
             for profile in control_plane.call("GET", profile_path(namespace, ""))["items"]]))
