"""Cordon's two libraries, installed outside the checkout, and their page of the manual."""
import re
import shutil
import subprocess
from pathlib import Path

from harness import ENVIRONMENT, put, run

TOP = Path(__file__).parents[2]
SITE, PROJECT = Path("/opt/site"), Path("/opt/frameworks/project")
NODE = shutil.which("node")


def example(language, mark):
    blocks = re.findall(f"(?ms)^```{language}\n(.*?)^```", (TOP / "docs/libraries.md").read_text())
    [block] = [block for block in blocks if mark in block]
    return block


def python(source, launch=run, program="/usr/bin/python3", env=ENVIRONMENT):
    return launch(program, "-B", "-c", source, env={**env, "PYTHONPATH": str(SITE)})


def node(source, *arguments, launch=run, env=ENVIRONMENT):
    return launch(NODE, put(PROJECT / "main.mjs", source), *arguments, env=env)


if not SITE.exists():
    put(PROJECT / "package.json", {})
    subprocess.run(["/usr/bin/python3", "-m", "pip", "install", "--quiet", "--no-index", "--root-user-action=ignore",
                    "--target", SITE, *TOP.glob("build/sdk/*.whl")], check=True)
    subprocess.run(["npm", "install", "--offline", "--silent", "--no-audit", "--cache", "/tmp/npm",
                    TOP / "build/sdk/cordon.tgz"], cwd=PROJECT, check=True)
