"""cordon-node against a real API server. With no daemon here, what it decides is read from its selections."""
import concurrent.futures
import json
import os
import signal
import urllib.request
from pathlib import Path

from control_plane import TOP, ControlPlane, eventually, has, profile_path, refusal, run_tests, same

AGENTS = {"matchLabels": {"app": "agent"}}
SECRET = "the-secret-of-team-a"


def allowing(host):
    return {"extends": ["container"], "allow": {"connect": [host]}}


class Node:
    """It has a /run of its own, so that it leaves this machine's alone."""

    def __init__(self, plane, name):
        self.plane, self.name, self.home, self.process = plane, name, plane.directory / name, None
        (self.home / "run").mkdir(parents=True)
        plane.call("POST", "/api/v1/nodes", {"metadata": {"name": name}})
        self.token = plane.call("POST", "/api/v1/namespaces/cordon/serviceaccounts/cordon-node/token",
                                {"spec": {}})["status"]["token"]
        (self.home / "token").write_text(self.token)
        (self.home / "ca.crt").write_text(plane.authority.read_text())
        self.start()

    def start(self):
        as_root = ["--map-auto", "--map-root-user"] if os.geteuid() else []
        self.process = self.plane.spawn(
            self.name, "/usr/bin/unshare", "--mount", *as_root, "/bin/sh", "-c", 'mount --bind "$0" /run && exec "$@"',
            self.home / "run", TOP / "build/cordon-node", "--node", self.name, "--server", self.plane.url,
            "--account", self.home)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def log(self):
        return (self.plane.directory / f"{self.name}.log").read_text()

    def selections(self):
        return list((self.home / "run/cordon/containers/pods").glob("*-*"))

    def selection(self, pod):
        try:
            return (self.home / "run/cordon/containers/pods" / pod["metadata"]["uid"]).read_text("latin-1")
        except FileNotFoundError:
            return ""

    def processes(self):
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        return [dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
                for pid in [self.process.pid, *children]]


def test_the_chart_installs_and_gives_the_node_few_rights(plane, nodes):
    plane.tool("helm", "lint", "--strict", TOP / "kubernetes/chart")
    plane.tool("helm", "template", "--set", "exemptNamespaces=null", TOP / "kubernetes/chart")
    for_gke = plane.tool("helm", "template", "--set", "priorityClassName=", TOP / "kubernetes/chart")
    assert "system-node-critical" not in for_gke
    has(json.dumps(plane.call("GET", "/apis/apps/v1/namespaces/cordon/daemonsets/cordon")), "system-node-critical")
    nodes += Node(plane, "guest"), Node(plane, "other")
    eventually(lambda: all("ready" in node.log() for node in nodes))
    for method, path in [("GET", "/api/v1/secrets"), ("GET", "/api/v1/namespaces/team-a/secrets/unlisted"),
                         ("DELETE", "/api/v1/namespaces/team-a/pods/any"), ("DELETE", profile_path("", "any"))]:
        has(refusal(plane.call, method, path, token=nodes[0].token), "403")
    updater, watcher = nodes[0].processes()
    same((int(watcher["CapEff"], 16), int(watcher["CapPrm"], 16)), (0, 0))
    assert watcher["Uid"] != updater["Uid"]


def test_a_bad_profile_is_refused_or_shows_in_its_status(plane, nodes):
    has(refusal(plane.add_profile, "team-a", "bad", AGENTS, {"allow": {"read": "/a"}}), "422", "must be of type")
    has(refusal(plane.add_profile, "team-a", "bad", {"matchExpressions": [{"key": "a", "operator": "Is"}]}, {}),
        "Unsupported value")
    for profile, why in [({"denny": {}}, 'did you mean "deny"'), ({"extends": ["/etc/passwd"]}, "not by path"),
                         ({"extends": [{"extends": ["./other.json"]}]}, "not by path"),
                         ({"credentials": {"A": {"hosts": ["a.test"], "file": "/etc/shadow"}}}, "a file of the node"),
                         ({"limits": {"timeout": "1m"}}, "cannot have the limit"),
                         ({"description": "x" * 70000}, "64 KiB"),
                         ({"extends": json.loads("[" * 200 + "]" * 200)}, "32 levels")]:
        plane.add_profile("team-a", "bad", {"matchLabels": {"no": "pod"}}, profile)
        entry = eventually(lambda: plane.status("team-a", "bad").get("guest"))
        same(entry["inForce"], False)
        has(entry["message"], why)
        eventually(lambda: list(plane.status("team-a", "bad")) == ["guest"])
        plane.call("DELETE", profile_path("team-a", "bad"))


def test_a_selected_pod_is_admitted_only_with_the_runtime_class(plane, nodes):
    def objection(labels, namespace="team-a"):
        return refusal(plane.add_pod, namespace, "plain", labels, runtimeClassName=None, query="?dryRun=All")

    eventually(lambda: not objection({}))
    early = plane.add_pod("team-a", "early", {"app": "agent"}, runtimeClassName=None)
    plane.add_profile("team-a", "agent", AGENTS, allowing("first.test"))
    plane.add_profile("", "baseline", {"matchExpressions": [{"key": "tier", "operator": "In", "values": ["low"]},
                                                            {"key": "free", "operator": "DoesNotExist"}]},
                      allowing("baseline.test"), namespaces=["team-a"])
    eventually(lambda: "the CordonProfile agent selects this pod" in objection({"app": "agent"}))
    eventually(lambda: "the ClusterCordonProfile baseline" in objection({"tier": "low"}))
    same([objection({}), objection({"tier": "high"}), objection({"tier": "low", "free": ""}),
          objection({"app": "agent", "tier": "low"}, "team-b")], [""] * 4)
    has(eventually(lambda: plane.status("team-a", "agent").get("guest"))["message"], "team-a/early is not confined")
    same(nodes[0].selection(early), "")
    plane.call("DELETE", "/api/v1/namespaces/team-a/pods/early")
    eventually(lambda: not plane.status("team-a", "agent"))


def test_selectors_and_updates_are_followed(plane, nodes):
    here, there = nodes
    pod = plane.add_pod("team-a", "one", {"app": "agent"})
    far = plane.add_pod("team-a", "far", {"app": "agent"}, node="other")
    has(eventually(lambda: here.selection(pod)), "first.test")
    eventually(lambda: there.selection(far))
    same((here.selection(far), there.selection(pod)), ("", ""))
    eventually(lambda: [(entry["pods"], entry["inForce"]) for entry in plane.status("team-a", "agent").values()]
               == [(1, True)] * 2)

    plane.change_profile("team-a", "agent", profile=allowing("second.test"))
    eventually(lambda: "second.test" in here.selection(pod))
    plane.call("PATCH", "/api/v1/namespaces/team-a/pods/one", {"metadata": {"labels": {"tier": "low"}}})
    eventually(lambda: "baseline.test" in here.selection(pod))
    plane.change_profile("", "baseline", namespaces=["team-b"])
    eventually(lambda: "baseline.test" not in here.selection(pod))
    plane.call("DELETE", "/api/v1/namespaces/team-a/pods/far")
    eventually(lambda: not there.selections() and list(plane.status("team-a", "agent")) == ["guest"])

    plane.change_profile("team-a", "agent", profile={"extends": None, "allow": {"read": ["*a" + "[ab]" * 21]}})
    has(eventually(lambda: plane.status("team-a", "agent").get("guest"))["message"], "states")
    has(here.selection(pod), "states")
    plane.change_profile("team-a", "agent", profile={"allow": {"read": None}})


def test_one_namespace_cannot_touch_anothers_pods_or_secrets(plane, nodes):
    def with_secret(namespace, name):
        plane.add_profile(namespace, "token", {}, {"credentials": {"TOKEN": {"hosts": ["api.test"]}}},
                          secrets={"TOKEN": {"name": name, "key": "token"}})

    plane.add_secret("team-a", "github", SECRET + "\n")
    has(refusal(with_secret, "team-b", "../../team-a/secrets/github"), "422")
    with_secret("team-a", "github")
    with_secret("team-b", "github")
    own, foreign = (plane.add_pod(namespace, "two", {"app": "agent"}) for namespace in ("team-a", "team-b"))
    has(eventually(lambda: nodes[0].selection(own)), SECRET + "\0")
    has(eventually(lambda: nodes[0].selection(foreign)), "no value for the credential TOKEN", "403")
    assert "team-b" not in nodes[0].selection(own) and "team-a" not in nodes[0].selection(foreign)
    same(eventually(lambda: plane.status("team-b", "token").get("guest"))["inForce"], False)


def test_a_pod_with_too_many_profiles_shows_in_the_status_of_those_left_out(plane, nodes):
    pod = plane.add_pod("team-b", "crowded", {"app": "crowded"})
    for number in range(10):
        plane.add_profile("team-b", f"many-{number}", {"matchLabels": {"app": "crowded"}}, {})
    has(eventually(lambda: plane.status("team-b", "many-9").get("guest"))["message"], "8 profiles already")
    assert "many-8" in nodes[0].selection(pod) and "many-9" not in nodes[0].selection(pod)
    plane.call("DELETE", "/api/v1/namespaces/team-b/pods/crowded")
    for number in range(10):
        plane.call("DELETE", profile_path("team-b", f"many-{number}"))


def test_a_deleted_nodes_entry_is_pruned(plane, nodes):
    plane.add_profile("team-b", "pruned", {"matchLabels": {"app": "pruned"}}, allowing("a.test"))
    nodes.append(Node(plane, "leaving"))
    for node in nodes:
        plane.add_pod("team-b", "on-" + node.name, {"app": "pruned"}, node=node.name)
    eventually(lambda: len(plane.status("team-b", "pruned")) == 3)
    nodes.pop().stop()
    plane.call("DELETE", "/api/v1/nodes/leaving")
    # A node looks as it starts, and then every five minutes.
    nodes[0].stop()
    nodes[0].start()
    eventually(lambda: sorted(plane.status("team-b", "pruned")) == ["guest", "other"])
    for node in nodes:
        plane.call("DELETE", "/api/v1/namespaces/team-b/pods/on-" + node.name)
    plane.call("DELETE", profile_path("team-b", "pruned"))


def test_selections_hold_while_the_server_is_down_and_the_watch_then_goes_on(plane, nodes):
    here, there = nodes
    pod = plane.call("GET", "/api/v1/namespaces/team-a/pods/two")
    far = plane.add_pod("team-a", "far", {"app": "agent"}, node="other")
    before = here.selection(pod)
    eventually(lambda: there.selection(far))
    plane.stop_server()
    here.stop()
    here.start()
    eventually(lambda: here.log().count("cannot reach the API server") > 6)
    same(here.selection(pod), before)

    plane.start_server()
    plane.change_profile("team-a", "agent", profile=allowing("third.test"))
    eventually(lambda: "third.test" in here.selection(pod) and "third.test" in there.selection(far))


def test_a_version_that_has_expired_leads_to_a_new_list(plane, nodes):
    there = nodes[1]
    far, watcher = plane.call("GET", "/api/v1/namespaces/team-a/pods/far"), int(there.processes()[1]["Pid"])
    os.kill(watcher, signal.SIGSTOP)
    plane.stop_server()
    plane.start_server()
    plane.call("DELETE", profile_path("team-a", "agent"))
    version = plane.call("POST", "/api/v1/namespaces", {"metadata": {"name": "last"}})["metadata"]["resourceVersion"]
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"{plane.etcd}/v3/kv/compaction", json.dumps({"revision": version, "physical": True}).encode()).close()
    plane.stop_server()
    plane.start_server()
    has(there.selection(far), "third.test")
    os.kill(watcher, signal.SIGCONT)
    eventually(lambda: "third.test" not in there.selection(far))


def requests_of_nodes(plane):
    return [json.loads(line)["requestURI"] for line in (plane.directory / "audit.jsonl").read_text().splitlines()]


def test_among_5000_pods_and_500_profiles_a_node_fetches_its_own_and_stays_small(plane, nodes):
    def fill(team):
        namespace = f"crowd-{team}"
        plane.add_namespace(namespace)
        for number in range(10):
            plane.add_profile(namespace, f"kind-{number}", {"matchLabels": {"kind": str(number)}}, {
                "extends": ["container"], "allow": {"connect": [f"host-{n}.{namespace}.test" for n in range(20)]}})
        for number in range(100):
            index = team * 100 + number
            plane.add_pod(namespace, f"pod-{number}", {"kind": str(number % 10)},
                          node="busy" if index % 45 == 0 and index < 45 * 110 else f"node-{index % 49}",
                          container={"env": [{"name": f"V{n}", "value": "x" * 80} for n in range(30)]})

    while nodes:
        nodes.pop().stop()
    # After a restart, the server refuses pods until it has found the kinds that the admission policies name.
    eventually(lambda: not refusal(plane.add_pod, "team-a", "probe", {}, query="?dryRun=All"))
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, range(50)))
    earlier = len(requests_of_nodes(plane))
    nodes.append(Node(plane, "busy"))
    eventually(lambda: len(nodes[0].selections()) == 110 and plane.status("crowd-9", "kind-5"))
    has(nodes[0].log(), "ready, with 110 pods and 503 profiles")
    for_pods = [uri for uri in requests_of_nodes(plane)[earlier:] if "/pods" in uri]
    assert for_pods and all("fieldSelector=spec.nodeName%3Dbusy&" in uri for uri in for_pods), for_pods
    peak = sum(int(process["VmHWM"].split()[0]) for process in nodes[0].processes()[:2]) / 1024
    print(f"# its two processes have had {peak:.1f} MiB")
    assert peak < 32


if __name__ == "__main__":
    with ControlPlane() as control_plane:
        running = []
        control_plane.start("team-a", "team-b")
        run_tests(globals(), control_plane, running, logs=lambda: "".join(node.log()[-2000:] for node in running))
