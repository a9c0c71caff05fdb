"""What the tests with the real Claude Code share."""
import subprocess
from pathlib import Path

from harness import APP, HOME, put, run
from outside import PACKAGES, show

API_KEY = "sk-ant-dummy-0123456789abcdefghij"
PROMPTLESS = "-p", "go", "--dangerously-skip-permissions"

show(PACKAGES / "node_modules/@anthropic-ai/claude-code-linux-x64", Path("/opt/claude"))


def bash(command, **more):
    return "Bash", {"command": command, **more}


def read(path):
    return "Read", {"file_path": str(path)}


def write(path, content="{}"):
    return "Write", {"file_path": str(path), "content": content}


def environment(provider, **more):
    return {"HOME": str(HOME), "PATH": "/opt/claude:/usr/local/bin:/usr/bin", "SHELL": "/bin/bash",
            "ANTHROPIC_BASE_URL": provider.url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", **more}


def make_repository():
    put(HOME / ".gitconfig", "[user]\nname = agent\nemail = agent@localhost\n")
    subprocess.run(["chown", "-R", "agent:", HOME], check=True)
    run("git", "init", "-q", APP)
