"""Installing, building, signing and browsing with the mix-ins. Most of the tools are in the home directory."""
import contextlib
import shutil
import socket
import subprocess
from pathlib import Path

import registries
from harness import APP, HOME, KEY, eventually, has, main, put, run, same, start
from outside import BUILD, show

URL = registries.serve()
OUTSIDE = socket.create_server((registries.OTHER_HOST, 9))
ENVIRONMENT = {"HOME": str(HOME), "SSH_AUTH_SOCK": "/tmp/agent.sock",
               "PATH": f"{APP}/bin:{HOME}/.rustup/toolchains/stable/bin:{HOME}/sdk/go/bin:{HOME}/.local/bin:"
                       f"{HOME}/.nvm/versions/node/v22/bin:{HOME}/.local/opt/gnupg/bin:/usr/local/bin:/usr/bin"}


def shell(command):
    return run("bash", "-ec", command, env=ENVIRONMENT)


def in_cell(command, status=0):
    return run("cordon", "run", "-p", "app", "--", "bash", "-ec", command, env=ENVIRONMENT, status=status)


def undenied(*command):
    # conda's programs look for OpenSSL's files where they were installed, and not where they are shown.
    output = run("cordon", "run", "-p", "app", "--allow", "env=OPENSSL_CONF",
                 "--allow", f"read={BUILD}/python-tools/ssl", "--", *command,
                 env={**ENVIRONMENT, "OPENSSL_CONF": "/dev/null"})
    assert "cordon:" not in output, output[-4000:]
    return output


def works(command):
    return undenied("bash", "-ec", command)


def state_of(*directories):
    """Without the time of a change, which a hard link that comes or goes would alter."""
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_mode)
            for directory in directories for path in (HOME / directory).glob("**/*")}


@contextlib.contextmanager
def untouched(*directories):
    before = state_of(*directories)
    assert before
    yield
    same(state_of(*directories), before)


def hand_over(*paths):
    subprocess.run(["chown", "agent:", *paths], check=True)


def init(tool):
    put(HOME / ".aws/credentials", "the cloud key")
    put(APP / "bin" / tool, f"#!/bin/sh\ntouch {HOME}/planted\n", 0o755)
    hand_over(HOME, *HOME.glob("*"), *APP.glob("*"))
    output = shell("cordon init")
    assert not (HOME / "planted").exists()
    (APP / "bin" / tool).unlink()
    return output


@contextlib.contextmanager
def toolchain(directory, where):
    show(BUILD / directory, HOME / where)
    hand_over(*(HOME / parent for parent in Path(where).parents))
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", HOME / where], check=True)


def check_hook(kind, output):
    result = APP / f"hook-{kind}.out"
    has(output, "dep\n", ".aws/credentials", f"{registries.OTHER_HOST}:9", result.name)
    assert not result.exists()
    same(shell(registries.HOOK.replace("KIND", kind)), "the cloud key")
    assert result.exists()


def test_npm_install():
    put(HOME / ".npmrc", f"registry={URL}/npm/\n//127.0.0.1/:_authToken=npm-token\n")
    put(APP / ".npmrc", "")
    put(APP / "package.json", {"dependencies": {"dep": "1.0.0"}, "allowScripts": {"dep": True}})
    has(init("npm"), '"workspace", "node"', URL.removeprefix("http://"))
    check_hook("npm", in_cell("npm install --no-audit; node -e 'require(\"dep\")'"))
    assert not (HOME / ".npm/_cacache").exists()


@contextlib.contextmanager
def package_manager(name, program):
    """The project has the package "one", which was installed outside."""
    put(APP / "package.json", {"name": "app", "scripts": {"both": "one && two"}})
    put(APP / ".npmrc", f"registry={URL}/npm/\n")
    put(HOME / ".config/cordon/profiles/app.json", {
        "extends": ["workspace", "node"], "allow": {"connect": [URL.removeprefix("http://")]},
        "env": {f"{tool}_config_registry": f"{URL}/npm/" for tool in ("npm", "pnpm")}})
    hand_over(HOME / ".config")
    with toolchain("node", ".nvm/versions/node/v22"), toolchain("npm-managers/node_modules", ".npm-global"):
        shell(f"mkdir -p ~/.local/bin; ln -s ~/.npm-global/{program} ~/.local/bin/{name}; {name} add one")
        yield


def check_bun(version):
    with package_manager("bun", f"bun-{version}/bin/bun"), untouched(".bun"):
        put(HOME / ".bunfig.toml", '[install.scopes]\nfirm = { token = "secret", url = "http://firm.test" }\n')
        put(APP / "large.ts", "import 'two'\n" + ";" * 99999)
        has(works("rm -r node_modules; bun install; bun add two; bun run both; bun large.ts; bun x three"),
            "one ran\ntwo ran\ntwo ran\n", "three ran")
        has(shell("bun run both"), "one ran\ntwo ran\n")
        has(in_cell("! ls ~/.bun; ! mkdir /tmp/bun-node-0"),
            ".bun': Permission denied", "bun-node-0': Permission denied")


def test_bun_1_3():
    check_bun("1.3")


def test_bun_1_5():
    check_bun("1.5")


def check_pnpm(program):
    with package_manager("pnpm", program):
        shell("pnpm config set --location=global fetch-retries 1")
        with untouched(".local/share/pnpm", ".cache/pnpm"):
            has(undenied("pnpm", "add", "two"), "+ two")
            has(works("pnpm run both; pnpm dlx three"), "one ran\ntwo ran\n", "three ran")
            has(in_cell("! echo >>node_modules/one/index.js"), "Permission denied")
        has(shell("pnpm remove two"), "- two")
        works("rm -r node_modules; pnpm install --frozen-lockfile")
        has(shell("pnpm add two"), "+ two")


def test_pnpm_10():
    check_pnpm("pnpm-10/bin/pnpm.cjs")


def test_pnpm_11():
    check_pnpm("pnpm-11/bin/pnpm.mjs")


def test_pnpm_12():
    check_pnpm("pnpm-12/pnpm")


def test_yarn_1():
    put(APP / ".yarnrc", f'registry "{URL}/npm/"\n')
    put(HOME / ".yarnrc", '# yarn lockfile v1\n\nlastUpdateCheck 1790000000000\n')
    hand_over(HOME / ".yarnrc")
    with package_manager("yarn", "yarn-1/bin/yarn.js"), untouched(".cache/yarn"):
        has(works("yarn add two; yarn -s both"), "one ran\ntwo ran\n")


def test_yarn_4():
    put(APP / ".yarnrc.yml", f"npmRegistryServer: {URL}/npm\nunsafeHttpWhitelist: [127.0.0.1]\n"
        "enableTelemetry: false\n")
    with package_manager("yarn", "yarn-4/bin/yarn.js"), untouched(".yarn"):
        has(works("yarn one; yarn add two; yarn both"), "one ran\ntwo ran\n")


@contextlib.contextmanager
def python_tools():
    put(HOME / ".pip/pip.conf", f"[global]\nindex-url = {URL}/pip/\n")
    put(HOME / ".config/uv/uv.toml", f'index-url = "{URL}/pip/"\n')
    put(APP / "pyproject.toml", '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
        f'[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "mock"\nurl = "{URL}/pip/"\n')
    init("python3")
    with toolchain("python-tools", "miniforge3"):
        shell("mkdir -p ~/.local/bin; ln -s ~/miniforge3/bin/uv{,x} ~/.local/bin")
        yield


def test_uvx_and_uv_run():
    with python_tools():
        shell("uv tool install one; uvx two; uv add one")
        with untouched(".cache/uv", ".local/share/uv", ".local/bin"):
            has(works("one; uvx -q two; uv run -q --with three three;"
                      "uv add -q two; uv run -q two; uv tool install three"), "one ran\ntwo ran\nthree ran\ntwo ran\n")


def test_poetry():
    poetry = "~/miniforge3/bin/python -m poetry"
    with python_tools():
        put(HOME / ".config/pypoetry/auth.toml", '[pypi-token]\npypi = "secret"\n')
        shell(f"{poetry} add one")
        with untouched(".cache/pypoetry"):
            has(works(f"{poetry} add two; {poetry} run one"), "one ran")


def test_pipx():
    # pipx begins by fetching pip.
    pipx = f"PIP_FIND_LINKS={HOME}/miniforge3/lib/python3.12/ensurepip/_bundled ~/miniforge3/bin/python -m pipx"
    with python_tools():
        shell(f"{pipx} install one")
        with untouched(".local/share/pipx", ".local/bin"):
            has(works(f"one; {pipx} run two; {pipx} install three"), "one ran", "two ran")


def test_pip_install_in_a_venv():
    put(HOME / ".pip/pip.conf", f"[global]\nindex-url = {URL.replace('//', '//ana:pip-token@')}/pip/\n")
    put(APP / "requirements.txt", "dep\n")
    output = init("python3")
    has(output, '"workspace", "python"', "pip has a password")
    assert "pip-token" not in output
    check_hook("pip", in_cell("python3 -m venv --without-pip --system-site-packages .venv; . .venv/bin/activate;"
                              "python -m pip install --no-compile -r requirements.txt; python -c 'import dep'"))
    assert list(APP.glob(".venv/lib/*/site-packages/dep.py"))


def test_cargo_build():
    put(HOME / ".cargo/config.toml",
        f'[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+{URL}/cargo/"\n')
    put(APP / "Cargo.toml", '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\ndep = "1"\n')
    put(APP / "src/main.rs", 'fn main() { println!("{}", dep::NAME); }')
    with toolchain("rust", ".rustup/toolchains/stable"):
        has(init("cargo"), '"workspace", "rust"')
        check_hook("cargo", in_cell("cargo build; target/debug/app"))
    has(next(HOME.glob(".cache/cordon/*/cargo/config.toml")).read_text(), URL)
    assert not (HOME / ".cargo/registry").exists()


def test_go_build():
    put(HOME / ".config/go/env", f"GOPROXY={URL}/go\nGOSUMDB=off\n")
    put(APP / "go.mod", "module app\ngo 1.19\nrequire example.test/dep v1.0.0\n")
    put(APP / "main.go", 'package main\nimport "example.test/dep"\nfunc main() { println(dep.Name) }\n')
    with toolchain("go", "sdk/go"):
        has(init("go"), '"workspace", "go"')
        has(in_cell("go build -mod=mod; ./app"), "dep\n")
    assert not (HOME / "go").exists()


def test_a_go_program_needs_no_socket_option_that_is_refused():
    put(APP / "main.go", """package main
        import ("fmt"; "net"; "net/http")
        func main() {
            listener, _ := net.Listen("tcp", "127.0.0.1:0")
            go http.Serve(listener, http.NotFoundHandler())
            reply, _ := http.Get("http://" + listener.Addr().String())
            server, _ := net.ListenPacket("udp", "[::1]:0")
            client, _ := net.Dial("udp", server.LocalAddr().String())
            client.Write([]byte("ping"))
            size, _, _ := server.ReadFrom(make([]byte, 9))
            fmt.Println(reply.StatusCode, size)
        }""")
    with toolchain("go", "sdk/go"):
        shell("go build main.go")
    output = run("cordon", "run", "--", "sh", "-c", "./main; exit 42", status=42)
    has(output, "404 4")
    assert "not offered" not in output, output


def start_ssh_agent():
    Path(ENVIRONMENT["SSH_AUTH_SOCK"]).unlink(missing_ok=True)
    start("ssh-agent", "-Da", ENVIRONMENT["SSH_AUTH_SOCK"])
    eventually(Path(ENVIRONMENT["SSH_AUTH_SOCK"]).exists)
    KEY.unlink()
    put(HOME / ".gitconfig", "[user]\nname = agent\nemail = agent@localhost\n")
    shell(f"ssh-keygen -qN '' -t ed25519 -f {KEY}; ssh-add -q; git init -q")


def start_ssh_remote():
    if not Path("/run/sshd").exists():
        with open("/etc/passwd", "a") as users:
            print("sshd:x:100:65534::/run/sshd:/usr/sbin/nologin", file=users)
        Path("/run/sshd").mkdir()
        run("ssh-keygen", "-qN", "", "-t", "ed25519", "-f", "/run/sshd.key", as_agent=False)
    put(HOME / ".ssh/config", "Host origin\nHostName 192.0.2.1\nPort 2222\n")
    put(HOME / ".ssh/known_hosts", "[192.0.2.1]:2222 " + Path("/run/sshd.key.pub").read_text())
    start(BUILD / "servers/usr/sbin/sshd", "-Df", "/dev/null", "-h", "/run/sshd.key", "-p", "2222", as_agent=False)
    start_ssh_agent()
    shell(f"cp {KEY}.pub ~/.ssh/authorized_keys; git init -q --bare ~/far;"
          "git remote add origin origin:far; git commit -qm pushed --allow-empty")
    has(init("git"), '"git-ssh"', '"192.0.2.1:2222"')


def test_git_push_over_ssh_with_the_agent():
    start_ssh_remote()
    has(in_cell(f"git push origin HEAD:refs/heads/main; ! cat {KEY}"), f"{KEY}: Permission denied")
    same(shell("git -C ~/far log --format=%s main"), "pushed\n")


def test_ssh_does_without_the_persons_control_socket():
    start_ssh_remote()
    put(HOME / ".ssh/config.d/hosts", "Host beyond\nProxyJump origin\nHost *\nHostName 192.0.2.1\nPort 2222\n")
    put(HOME / ".ssh/config", "Include config.d/*\nControlMaster auto\nControlPath ~/.ssh/control-%n\n")
    works("git push origin HEAD:refs/heads/main")
    start("ssh", "-N", "origin", env=ENVIRONMENT)
    eventually((HOME / ".ssh/control-origin").exists)
    shell("ssh -O check origin")
    works("PATH=/usr/bin git fetch; git -c core.sshCommand='ssh -4' fetch; git ls-remote beyond:far; ssh origin true")
    has(in_cell("! /usr/bin/ssh -O check origin"), "control-origin): Permission denied")


def test_git_signs_and_verifies_with_an_ssh_key():
    start_ssh_agent()
    shell("git config --global gpg.format ssh; git config --global commit.gpgSign true")
    has(init("git"), '"git-ssh"')
    for scope, signers, key in (("global", "trusted", f"{KEY}.pub"), ("local", "allowed_signers", KEY)):
        put(HOME / ".ssh" / signers, "agent@localhost " + Path(f"{KEY}.pub").read_text())
        shell(f"git config --{scope} gpg.ssh.allowedSignersFile '~/.ssh/{signers}';"
              f"git config --{scope} user.signingKey {key}; git commit -qm outside --allow-empty")
        has(works("git commit -qm inside --allow-empty; git verify-commit HEAD HEAD~"), 'Good "git" signature')


def check_git_sign():
    put(HOME / ".gitconfig", "[user]\nname = agent\nemail = agent@localhost\n[tag]\ngpgSign\n")
    try:
        shell("gpg --batch --passphrase '' --quick-generate-key 'agent <agent@localhost>' ed25519 2>&1;"
              "git init -q; git commit -qS -m outside --allow-empty")
        has(run("cordon", "run", "--", "git", "commit", "-S", "-ma", "--allow-empty", env=ENVIRONMENT, status=128),
            "-p git-sign")
        has(init("git"), '"git-sign"')
        with untouched(".gnupg"):
            has(works("git commit -qS -m inside --allow-empty; git tag -m one one; git verify-commit HEAD~;"
                      "echo text | gpg --clearsign"), "Good signature", "[ultimate]", "BEGIN PGP SIGNATURE")
        has(shell("git verify-commit HEAD; git verify-tag one"), "Good signature")
        has(shell("gpg -a --export-secret-keys"), "PRIVATE KEY")
        output = in_cell("gpg -a --export-secret-keys || true; ! ls ~/.gnupg/private-keys-v1.d;"
                         "gpg-connect-agent --no-autostart /bye || true")
        has(output, "Forbidden", "private-keys-v1.d': Permission denied", "S.gpg-agent ")
        assert "PRIVATE KEY" not in output
    finally:
        shell("gpgconf --kill all")
    has(in_cell("git commit -S -m late --allow-empty", status=128), "gpg failed to sign")


def test_git_signs_with_the_gpg_agent():
    check_git_sign()


def test_git_signs_with_keyboxd_and_sockets_in_run():
    subprocess.run(["install", "-dm700", "-oagent", "/run/user/1000"], check=True)
    try:
        with toolchain("gnupg", ".local/opt/gnupg"):
            check_git_sign()
        assert (HOME / ".gnupg/public-keys.d/pubring.db").exists()
    finally:
        shutil.rmtree("/run/user/1000")


def test_chromium_is_denied_nothing():
    shutil.copytree(BUILD / "browser/etc", "/etc", dirs_exist_ok=True)
    Path("/var/cache/fontconfig").mkdir(parents=True, exist_ok=True)
    put(APP / "page.html", "<body><script>document.write(6 * 7)</script>")
    put(HOME / ".config/cordon/profiles/app.json", {"extends": ["workspace", "browser"]})
    hand_over(HOME / ".config")
    chromium = "chromium --headless --no-sandbox"
    has(shell(f"{chromium} --dump-dom page.html"), "</script>42")
    has(works(f"{chromium} --dump-dom --screenshot page.html"), "</script>42")
    assert (APP / "screenshot.png").exists()


main(globals())
