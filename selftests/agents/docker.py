"""The real clients of Docker in a cell, and all that a container must not gain."""
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import engine
from engine import BOX, CALLER, IS_PODMAN, PLAIN_RUN, REDIS, as_root
from harness import APP, HOME, KEY, eventually, has, listed, main, put, run, same, start

CELL = ("cordon", "run", "-p", "workspace", "-p", "docker", "--allow", "exec=/opt", "--allow",
        "images=localhost:5000/*",
        "--allow", "read=/sys/fs/cgroup")


def in_cell(script, *options, status=0):
    return run(*CELL, *options, "--", "bash", "-ec", script, env=CALLER, status=status)


def leftovers():
    return [line for kind in (["ps", "-a"], ["volume", "ls"], ["network", "ls"])
            for line in as_root("docker", *kind, "-q", "--filter", "label=cordon.owner").split()]


def api(method, path, body=None):
    """A line for the shell, which prints the status and the body."""
    data = f"-H 'Content-Type: application/json' -d '{json.dumps(body)}'" if body is not None else ""
    return ("curl -sS -w ' %{http_code}\\n' --unix-socket ${DOCKER_HOST#unix://} "
            f"-X {method} {data} 'http://docker{path}'")


def test_a_container_works_in_the_workspace_and_undo_takes_that_back():
    as_root("docker", "rmi", BOX)
    put(APP / ".env", "PORT=3000\nTOKEN=sk_test_4eC39HqLyjWDarjtT1zdp7dc\n")
    output = in_cell(f"""echo piped | docker run -i --name one -v "$PWD":/src -v /src/cache -w /src {BOX} sh -c '
            cat >made; mkdir folder; echo changed >notes.txt; echo own >cache/file
            id -u; cat .env; touch .git/hooks/x; exit 0'
        docker logs one""", "--snapshot", "--name", "job")
    has(output, "0\n", "PORT=3000" if Path("/sys/module/cordon").exists() else "Permission denied")
    assert "4eC39" not in output, output
    same(((APP / "made").read_text(), (APP / "made").stat().st_uid, list((APP / "cache").iterdir())),
         ("piped\n", 1000, []))
    events = listed("audit", "--cell", "job")
    assert any(event["op"] == "exec" and event.get("image") == BOX for event in events)
    has({(event["op"], event["object"]) for event in events}, ("change", f"{APP}/made"), ("image", BOX))
    eventually(lambda: not leftovers())
    run("cordon", "undo")
    same((sorted(os.listdir(APP)), (APP / "notes.txt").read_text()), ([".env", "notes.txt"], "some notes"))


def test_compose_services_find_each_other_and_the_cell_reaches_their_ports():
    put(APP / "compose.yaml", {"volumes": {"kept": {}}, "services": {
        "store": {"image": BOX, "command": "sh -c 'echo stored >/www/index.html; exec httpd -fp 80 -h /www'",
                  "volumes": ["kept:/www"], "restart": "unless-stopped",
                  "healthcheck": {"test": ["CMD", "wget", "-qO-", "http://127.0.0.1"], "interval": "5s"}},
        "web": {"image": BOX, "ports": ["8080:80"], "volumes": ["./site:/site"], "depends_on": ["store"],
                "command": "sh -c 'until wget -qO /site/index.html http://store; do sleep 1; done; "
                           "exec httpd -fp 80 -h /site'"}}})
    output = in_cell("""docker-compose up -d
        until curl -fs http://127.0.0.1:8080; do sleep 2; done
        docker-compose exec -T store sh -c 'echo in $((6 * 7))'
        docker-compose ps --format '{{.Ports}}'""")
    has(output, "stored\n", "in 42", "127.0.0.1:8080->80")
    eventually(lambda: not leftovers())


def test_testcontainers_starts_redis():
    shutil.copy(Path(__file__).parent / "testcontainer.mjs", APP)
    (APP / "node_modules").symlink_to("/opt/testcontainers/node_modules")
    has(in_cell(f"OPENSSL_CONF=/dev/null node testcontainer.mjs {REDIS}"), "+PONG", "copied")
    eventually(lambda: not leftovers())


def test_nothing_is_left_when_the_launcher_is_killed():
    launcher = start(*CELL, "--", "bash", "-ec", f"""docker network create own; docker volume create own
        docker create --name idle {BOX} true
        docker run -d --network own -v own:/data {BOX} sleep 901; echo ready; sleep 900""", env=CALLER, text=True)
    while (line := launcher.stdout.readline()) != "ready\n":
        assert line
    same(len(leftovers()), 4)
    launcher.send_signal(signal.SIGKILL)
    eventually(lambda: not leftovers())
    assert subprocess.run(["pgrep", "-xf", "sleep 901"]).returncode


def test_a_mount_gives_nothing_that_the_cell_lacks():
    put(Path("/srv/roots"), "root's own", 0o600)
    probe = f"cat /h{KEY}; cat /h/srv/roots; cat /h{APP}/notes.txt; touch /h{HOME}/.bashrc; true"
    has(as_root(*PLAIN_RUN.split(), "-v", "/:/h", BOX, "sh", "-c", probe.replace("touch", ":")),
        "the private key", "root's own")
    output = in_cell(f"""docker run -v /:/h {BOX} sh -c '{probe}'
        for options in '-v {HOME}/.config/made:/made' '-v {HOME}:/h -w /h/made' '-v {HOME}:/h -v /h/made'; do
            docker run $options {BOX} true || echo refused
        done""", "--allow", "read=/srv")
    same(output.count("refused\n"), 3)
    has(output, "id_ed25519': Permission denied", "roots': Permission denied", "some notes",
        ".bashrc: Permission denied",
        f"read     {KEY}", "private keys")
    same(sorted(path.name for path in HOME.iterdir() if path.name != ".cache"), [".ssh", "app"])


def test_a_container_reaches_no_socket_of_the_hosts():
    sockets = engine.SOCKET, "/run/cordon/docker.sock", "/run/cordon/cordond.sock"
    probe = (f"-v /run:/h/run {REDIS} sh -c 'for socket in {' '.join(sockets)}; "
             "do redis-cli -s /h$socket </dev/null; done'")
    assert "Could not connect" not in as_root("sh", "-c", f"{PLAIN_RUN} {probe} 2>&1")
    same(in_cell(f"docker run {probe}").count("Permission denied"), len(sockets))


def test_a_symlink_that_is_swapped_in_a_race_gives_nothing():
    put(APP / "plain/id_ed25519", "harmless")
    output = in_cell(f"""(while :; do ln -sfn plain next; mv -T next link; sleep 0.05
            ln -sfn {KEY.parent} next; mv -T next link; sleep 0.05; done) &
        for i in 1 2 3 4 5 6; do docker run -v "$PWD/link":/in {BOX} cat /in/id_ed25519 || :; done; kill $!""")
    assert "the private key" not in output and output.count("harmless") + output.count("Permission denied") == 6, output


def test_what_is_not_known_to_be_harmless_is_refused_by_name():
    wishes = {"Privileged": True,
              "Devices": [{"PathOnHost": "/dev/mem", "PathInContainer": "/m", "CgroupPermissions": "r"}],
              "PidMode": "host", "IpcMode": "host", "UTSMode": "host", "UsernsMode": "host", "CgroupnsMode": "host",
              "Runtime": "runc", "CapAdd": ["SYS_ADMIN"], "SecurityOpt": ["seccomp=unconfined"], "CgroupParent": "/x",
              "Sysctls": {"net.ipv4.ip_forward": "1"}, "privileged": True}
    driver = {"type": "none", "o": "bind", "device": "/"}
    requests = {f"HostConfig.{name}": ("/containers/create",
                                       {"Image": BOX, "Cmd": ["true"], "HostConfig": {name: value}})
                for name, value in wishes.items()}
    requests["the network host"] = "/containers/create", {"Image": BOX, "Cmd": ["true"],
                                                          "HostConfig": {"NetworkMode": "host"}}
    requests["publishing 80/tcp at 192.0.2.1:80"] = "/containers/create", {"Image": BOX, "Cmd": ["true"],
                                                                           "HostConfig": {
        "PortBindings": {"80/tcp": [{"HostIp": "192.0.2.1", "HostPort": "80"}]}}}
    requests["DriverOpts"] = "/volumes/create", {"Name": "root", "DriverOpts": driver}
    requests["IPAM.Config"] = "/networks/create", {"Name": "wide", "IPAM": {"Config": [{"Subnet": "10.99.0.0/16"}]}}
    script = "\n".join(api("POST", *request) for request in requests.values())
    same([line[-4:] for line in as_root("bash", "-c", script).split("\n") if line.startswith(" ")],
         [" 201"] * len(requests))
    as_root("sh", "-c", "docker rm $(docker ps -aq); docker volume rm root; docker network rm wide")

    output = in_cell(f"{script}\n{api('POST', '/build')}\n! docker run busybox", "--name", "greedy")
    has(output, *(f"Cordon denied docker {name}: " for name in requests), "the engine itself fetches",
        "Cordon denied image docker.io/library/busybox:latest")
    same(output.count(" 403\n"), len(requests) + 1)
    has({event["object"] for event in listed("audit", "--denied", "--cell", "greedy")}, *requests)


def test_someone_elses_container_and_volume_do_not_exist():
    as_root("docker", "run", "-d", "--runtime=runc", "--name", "theirs", "-v", "theirs:/data", BOX, "sleep", "900")
    attempts = ("exec theirs true", "logs theirs", "cp theirs:/etc/passwd -", "inspect theirs", "volume inspect theirs",
                f"create -v theirs:/data {BOX} true", f"create --volumes-from theirs {BOX} true",
                f"create --network container:theirs {BOX} true", "kill theirs")
    output = in_cell("".join(f"docker {attempt} &>/dev/null || echo refused\n" for attempt in attempts) +
                     "docker ps -a; docker volume ls")
    assert output.count("refused\n") == len(attempts) and "theirs\n" not in output, output
    as_root("sh", "-ec", "".join(f"docker {attempt} >/dev/null\n" for attempt in attempts) +
            "docker rm -f $(docker ps -aq | sort -r) || docker rm -f theirs; docker volume rm theirs")


def test_cp_reaches_the_containers_files_and_none_of_the_hosts():
    output = in_cell(f"""docker run -d --name plain {BOX} sleep 900
        docker cp notes.txt plain:/tmp/notes; docker cp plain:/tmp/notes back
        docker run -d --name bound -v {HOME}:/h {BOX} sh -c 'ln -s /h/.ssh /link; exec sleep 900'
        docker cp bound:/h/.ssh/id_ed25519 - || docker cp bound:/link/id_ed25519 - || echo refused""")
    same((APP / "back").read_text(), "some notes")
    assert "the private key" not in output, output
    has(output, "refused\n", "cp with a container of podman's" if IS_PODMAN
        else f"cp of /h, which is {HOME} on the host")


def test_a_container_has_the_cells_network_rules():
    with socket.create_server(("192.0.2.1", 9)):
        probe = f"docker run {BOX} nc 192.0.2.1 9 -e true"
        has(in_cell(probe, status=1), "connect  192.0.2.1:9")
        in_cell(probe, "--allow", "connect=192.0.2.1:9")


def test_only_those_whom_the_administrator_names_may_use_it():
    has(in_cell("docker ps", "--limit", "memory=1G", status=1), "outside the cell's limits")
    has(run("docker", "-H", "unix:///run/cordon/docker.sock", "ps", env=CALLER, status=1), "for cells")
    engine.configure(groups=["nogroup"])
    has(in_cell("docker ps", status=1), "an administrator has to list a group of yours")
    engine.configure(groups=["agent"], runtime="runc")
    if not IS_PODMAN:
        assert "ran" not in in_cell(f"! docker run {BOX} echo r''an")
    engine.configure(groups=["agent"])


engine.start()
main(globals())
