"""The manual's examples for the real frameworks, against mock models."""
from pathlib import Path

from claude_code import API_KEY, bash, environment, make_repository
from harness import APP, ENVIRONMENT, KEY, has, main
from outside import BUILD, show
from packages import PROJECT, example, node, python
from provider import Provider
from scripted import END, Scripted

show(BUILD / "sdk/typescript/node_modules", PROJECT.parent / "node_modules")
show(BUILD / "python-frameworks", Path("/opt/python-frameworks"))

COMMANDS = {"works": "echo made >made; cat made", "denied": f"cat {KEY}", "asks": "cat notes.txt"}
ASKING = '{ ask: { read: "./notes.txt" }, onQuestion: (question) => !console.log("asked for", question.object) }'


def check(output, seen):
    has(output, END, f"asked for {APP}/notes.txt")
    has(seen["works"], "made")
    has(seen["denied"], f"Cordon denied read {KEY}", "private keys")
    has(seen["asks"], "some notes")
    assert "the private key" not in seen["denied"] and (APP / "made").exists()


def openai(tool, **more):
    mock = Scripted({**{name: (tool, {"command": command}) for name, command in COMMANDS.items()}, **more})
    return mock, {**ENVIRONMENT, "OPENAI_BASE_URL": mock.url + "/v1", "OPENAI_API_KEY": "dummy",
                  "OPENAI_AGENTS_DISABLE_TRACING": "1"}


def asking(mark, call):
    source = example("js", mark)
    has(source, call + "()")
    return source.replace(call + "()", f"{call}({ASKING})")


def test_openai_in_python():
    mock, variables = openai("run_command")
    source = example("python", "function_tool").replace(
        "Cell()", "Cell(ask={'read': './notes.txt'}, on_question=lambda asked: not print('asked for', asked.object))")
    check(python(source, program="/opt/python-frameworks/bin/python", env=variables), mock.seen)


def test_openai_in_typescript():
    mock, variables = openai("run_command")
    check(node(asking("cordon/openai", "Cell.open"), env=variables), mock.seen)


def test_deepagents():
    mock, variables = openai("execute", write=("write_file", {"file_path": f"{APP}/new.txt", "content": "written"}),
                             read=("read_file", {"file_path": f"{APP}/new.txt"}),
                             read_key=("read_file", {"file_path": str(KEY)}))
    check(node(asking("cordon/deepagents", "Cell.open"), env=variables), mock.seen)
    has(mock.seen["read"], "written")
    assert "the private key" not in mock.seen["read_key"]


def test_claude():
    make_repository()
    provider = Provider(**{name: bash(command) for name, command in COMMANDS.items()})
    variables = environment(provider, ANTHROPIC_API_KEY=API_KEY, PATH=ENVIRONMENT["PATH"])
    check(node(asking("cordon/claude", "confined"), env=variables), provider.seen)


main(globals())
