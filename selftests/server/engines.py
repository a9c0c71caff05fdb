"""The manual's commands for Docker, podman and ctr, as they are written."""
import hashlib
import io
import json
import tarfile
from pathlib import Path

from harness import cordon, eventually, has, listed, main, put, same
from host import attempt, bound, example, root

IMAGE = "localhost/probe:latest"
PROBE = "echo started; echo >/etc/resolv.conf && echo wrote; true"
DOCKER, PODMAN, CTR = example("containers.md", "sudo docker").splitlines()
PODMAN_WITH_CORDON = "podman", "--runtime", "/usr/local/bin/cordon-runtime"


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def make_image(name, annotations):
    """An archive that is both Docker's and OCI's."""
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def blob(kind, content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        files["blobs/sha256/" + (digest := hashlib.sha256(content).hexdigest())] = content
        return {"mediaType": "application/vnd.oci.image." + kind, "digest": "sha256:" + digest, "size": len(content)}
    layer = blob("layer.v1.tar", archive({"bin/busybox": Path("/bin/busybox").read_bytes(), "etc/resolv.conf": b""}))
    config = blob("config.v1+json", {
        "architecture": "amd64", "os": "linux", "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
        "config": {"Entrypoint": ["/bin/busybox", "sh", "-c"], "Cmd": [PROBE], "Env": ["NAME=" + name]}})
    layer_path, config_path = list(files)[1:]
    manifest = blob("manifest.v1+json", {"schemaVersion": 2, "config": config, "layers": [layer],
                                         "annotations": annotations})
    files["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [{**manifest, "annotations": {
        "org.opencontainers.image.ref.name": name, "io.containerd.image.name": name}}]}).encode()
    files["manifest.json"] = json.dumps([{"Config": config_path, "RepoTags": [name], "Layers": [layer_path]}]).encode()
    Path("/tmp/image.tar").write_bytes(archive(files))
    return "/tmp/image.tar"


def last_start():
    return listed("audit", "--op", "start")[-1]


def test_the_commands_confine_with_the_profile_that_they_name():
    def filled(line):
        return root("sh", "-c", line.replace("IMAGE", IMAGE).replace("NAME", "probe"))
    controls = {DOCKER: "docker run IMAGE", PODMAN: "podman run IMAGE", CTR: "ctr run --rm IMAGE NAME"}
    for command, control in controls.items():
        has(filled(control), "started", "wrote")
        has(filled(command), "started", "Permission denied")
        denial = listed("audit", "--denied", "--cell", last_start()["cell"])[-1]
        same((denial["profile"], denial["object"]), ("agent", "/etc/resolv.conf"))
        if command != CTR:
            same(denial["image"], IMAGE)


def test_a_label_or_a_misspelt_annotation_is_an_error():
    has(root("docker", "run", "--runtime", "cordon", "--label", "cordon.profile=agent", IMAGE, status=125),
        "chooses nothing")
    status, said = attempt(*PODMAN_WITH_CORDON, "run", "--annotation", "cordon.profil=agent", IMAGE)
    assert status and "started" not in said
    has(said, 'did you mean "cordon.profile"')


def test_an_image_does_not_choose_its_profile():
    put(Path("/etc/cordon/profiles/wide.json"), {"extends": ["container"], "lift": {"write": ["/etc/resolv.conf"]}})
    greedy = "localhost/greedy:latest"
    root("podman", "pull", "oci-archive:" + make_image(greedy, {"cordon.profile": "wide"}))
    status, said = attempt(*PODMAN_WITH_CORDON, "run", greedy)
    assert status and "started" not in said, said
    has(said, "comes from the image")
    has(root(*PODMAN_WITH_CORDON, "run", "--annotation", "cordon.profile=agent", greedy), "Permission denied")
    has(root(*PODMAN_WITH_CORDON, "--runtime-flag", "profile=wide", "run", greedy), "wrote")


def test_a_container_in_a_pod_of_podmans_starts_confined():
    root(*PODMAN_WITH_CORDON, "pod", "create", "--name", "pod")
    has(root(*PODMAN_WITH_CORDON, "run", "--pod", "pod", "--annotation", "cordon.profile=agent", IMAGE),
        "Permission denied")
    root(*PODMAN_WITH_CORDON, "pod", "rm", "--force", "pod")


def test_kill_takes_a_containers_name_or_short_id():
    for engine, options in (("docker",), ("--runtime", "cordon-agent")), (PODMAN_WITH_CORDON, ()):
        for by_name in True, False:
            name = f"worker-{by_name}"
            full = root(*engine, "run", "--detach", "--name", name, *options, IMAGE, "exec busybox sleep 900")
            cordon("kill", name if by_name else full[:12])
            same(root(*engine, "wait", name), "137\n")


def test_a_running_container_stays_healthy_when_a_binding_is_added_over_it():
    def checks():
        return json.loads(root("docker", "inspect", "web"))[0]["State"]["Health"]["Log"]
    root("docker", "run", "--detach", "--name", "web", "--health-interval", "2s", "--health-cmd",
         "busybox wget -qO- http://127.0.0.1:8000/etc/resolv.conf", IMAGE,
         "busybox ln -s busybox /bin/sh; exec busybox httpd -fp 8000 -h /")
    eventually(lambda: checks() and not checks()[-1]["ExitCode"])
    with bound("boxes", **json.loads(example("containers.md", '"each"'))):
        has(root("docker", "exec", "web", "sh", "-c", PROBE), "Permission denied")
        known = checks()[-1]["Start"]
        eventually(lambda: sum(check["Start"] > known for check in checks()) >= 2)
        same([check["Output"] for check in checks() if check["Start"] > known and check["ExitCode"]], [])
        same(listed("audit", "--denied")[-1]["image"], IMAGE)
        cordon("kill", "web")
        same(root("docker", "wait", "web"), "137\n")


put(Path("/etc/cordon/profiles/agent.json"), example("containers.md", "extends"))
engine_settings = json.loads(example("containers.md", "runtimes"))
engine_settings["runtimes"]["cordon"] = {"path": "cordon-runtime"}
put(Path("/etc/docker/daemon.json"), engine_settings)
root("systemctl", "reload", "docker")
root("docker", "load", "--input", image := make_image(IMAGE, {}))
root("podman", "pull", "oci-archive:" + image)
root("ctr", "image", "import", image)
main(globals())
