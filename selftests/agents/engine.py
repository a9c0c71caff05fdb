"""Docker or podman, a registry and two images, all in the guest."""
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import HOME, cordon, eventually, put
from outside import BUILD, show

IS_PODMAN = os.environ.get("ENGINE") == "podman"
ROOT = Path("/opt/engines")
LIBRARIES = ROOT / "usr/lib/x86_64-linux-gnu"
# Starts a container without Cordon, which podman's service would not.
PLAIN_RUN = "podman run --rm" if IS_PODMAN else "docker run --rm"
SOCKET = "/run/podman.sock" if IS_PODMAN else "/run/docker.sock"
BOX, REDIS = "localhost:5000/box:1", "localhost:5000/redis:7"
PATH = "/opt/bin:/opt/clients/bin:/opt/node/bin:/usr/local/bin:/usr/bin"
CALLER = {"HOME": str(HOME), "PATH": PATH}
ENGINES = {"PATH": f"/usr/local/sbin:/opt/bin:{ROOT}/usr/bin:{ROOT}/usr/sbin:{ROOT}/sbin:"
                   "/usr/local/bin:/usr/sbin:/usr/bin",
           "HOME": "/root",
           "LD_LIBRARY_PATH": str(LIBRARIES), "XTABLES_LIBDIR": str(LIBRARIES / "xtables"),
           "DOCKER_HOST": "unix://" + SOCKET}


def as_root(*command, **options):
    """With the engine's own socket."""
    done = subprocess.run(command, env=ENGINES, text=True, capture_output=True, **options)
    assert not done.returncode, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout


def serve(*command):
    with Path(f"/var/log/{command[0]}.log").open("w") as log:
        subprocess.Popen(command, env=ENGINES, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)


def install():
    for name, where in ("engines", ROOT), ("docker-clients", "/opt/clients"), ("node", "/opt/node"), \
            ("npm-containers", "/opt/testcontainers"):
        show(BUILD / name, Path(where))
    # Over virtiofs, runc cannot make the copy of itself that it runs.
    as_root("mount", "-o", "remount,rw", "/usr")
    shutil.copy(ROOT / "usr/sbin/runc", "/usr/local/sbin")
    Path("/opt/bin").mkdir()
    for name in "iptables", "ip6tables":
        Path("/opt/bin", name).symlink_to(ROOT / "usr/sbin/xtables-legacy-multi")
    # podman gives its helpers none of its variables.
    as_root("ldconfig", str(LIBRARIES))
    as_root("modprobe", "-a", "veth", "bridge", "overlay")
    put(Path("/etc/resolv.conf"), "nameserver 192.0.2.53\n")
    put(Path("/etc/registry.yml"), {"version": "0.1", "http": {"addr": "127.0.0.1:5000"},
                                    "storage": {"filesystem": {"rootdirectory": "/var/lib/registry"}}})
    serve("docker-registry", "serve", "/etc/registry.yml")


def start_podman():
    shutil.copytree(ROOT / "etc/containers", "/etc/containers", dirs_exist_ok=True)
    put(Path("/etc/containers/registries.conf"), '[[registry]]\nlocation = "localhost:5000"\ninsecure = true\n')
    put(Path("/etc/containers/containers.conf"), f"""[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
conmon_path = ["{ROOT}/usr/bin/conmon"]
conmon_env_vars = ["PATH={ENGINES["PATH"]}"]
helper_binaries_dir = ["{ROOT}/usr/lib/podman"]
runtimes = {{ runc = ["/usr/local/sbin/runc"] }}
[network]
network_backend = "netavark"
""")
    serve("podman", "--runtime", "/usr/local/bin/cordon-runtime", "system", "service", "--time=0", "unix://" + SOCKET)


def start_docker():
    put(Path("/etc/apparmor/parser.conf"), "")
    put(Path("/etc/docker/daemon.json"), {"runtimes": {"cordon": {"path": "cordon-runtime"}}})
    serve("dockerd")


def make_image(name, *changes, programs=()):
    tree = Path("/tmp/image")
    (tree / "bin").mkdir(parents=True)
    (tree / "tmp").mkdir()
    (tree / "tmp").chmod(0o1777)
    shutil.copy("/bin/busybox", tree / "bin")
    as_root("chroot", tree, "/bin/busybox", "--install", "-s", "/bin")
    put(tree / "etc/passwd", "root:x:0:0::/root:/bin/sh\n")
    for source, target in programs:
        shutil.copy(source, tree / target)
        for library in re.findall(r"/\S+", as_root("ldd", source)):
            copy = tree / library.removeprefix(str(ROOT))[1:]
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, copy)
    as_root("tar", "-C", tree, "-cf", "/tmp/image.tar", ".")
    as_root("docker", "import", *(f"--change={change}" for change in changes), "/tmp/image.tar", name)
    as_root("docker", "push", name)
    shutil.rmtree(tree)


def configure(**settings):
    put(Path("/etc/cordon/config.json"), json.dumps({"docker": {"socket": SOCKET, **settings}}))
    cordon("reload", cwd="/")


def start():
    if not ROOT.exists():
        install()
    if not Path(SOCKET).exists():
        start_podman() if IS_PODMAN else start_docker()
        eventually(lambda: not subprocess.run(["docker", "version"], env=ENGINES, capture_output=True).returncode, 600)
        make_image(BOX, "ENV PATH=/bin")
        make_image(REDIS, 'CMD ["/bin/redis-server", "--protected-mode", "no"]', "EXPOSE 6379", "VOLUME /data",
                   "ENV PATH=/bin",
                   "WORKDIR /data", programs=[(ROOT / "usr/bin/redis-check-rdb", "bin/redis-server"),
                                              (ROOT / "usr/bin/redis-cli", "bin/redis-cli")])
    configure(groups=["agent"])
