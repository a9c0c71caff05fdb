"""readings.py SEED rules|run|explain: random rules on ./tool, and random commands held against a model of them."""
import fnmatch
import itertools
import json
import random
import shlex
import signal
import subprocess
import sys

OPERANDS = ["a", "b", "c", "a/b", "-", "x y", "ab" * 150]
OPTIONS = ["-f", "-g", "--long", "--long=a", "--"]
dice = random.Random(sys.argv[1])


def is_option(word):
    return word.startswith("-") and word != "-"


def random_rule():
    operands = dice.choices(["a", "b", "c", "a*", "?/b", "*b"], k=dice.randint(1, 3))
    return operands + dice.sample(["-f", "-g", "--l*"], dice.randint(0, 2))


def may_take_value(word):
    return is_option(word) and word != "--" and "=" not in word


def readings(words):
    choices = [[[word], []] if i and may_take_value(words[i - 1]) else [[word]]
               for i, word in enumerate(words) if not is_option(word)]
    return (sum(choice, []) for choice in itertools.product(*choices))


def matches(rule, operands, options):
    wanted = [word for word in rule if not is_option(word)]
    return (len(wanted) <= len(operands) and all(map(fnmatch.fnmatchcase, operands, wanted)) and
            all(fnmatch.filter(options, word) for word in rule if is_option(word)))


def is_denied(words):
    options = list(filter(is_option, words))
    return any(matches(rule, operands, options) and not matches(exception, operands, options)
               for rule, exception in rules for operands in readings(words))


def is_refused(words, is_first_try=True):
    if sys.argv[2] == "explain":
        command = ["cordon", "explain", "--cell", "job", "commands", shlex.join(["./tool", *words])]
        return subprocess.run(command, stdout=subprocess.DEVNULL).returncode == 1
    try:
        status = subprocess.run(["./tool", *words]).returncode
    except PermissionError:
        return True
    # While the kernel moves the arguments' page, only the check after the exec can read them.
    if status == -signal.SIGKILL and is_first_try and is_denied(words):
        return is_refused(words, is_first_try=False)
    return bool(status) and f"status {status}"


rules = [(random_rule(), random_rule()) for _ in range(8)]
if sys.argv[2] == "rules":
    written = [{"match": " ".join(["tool", *rule]), "except": [" ".join(["tool", *exception])]}
               for rule, exception in rules]
    print(json.dumps({"deny": {"commands": written}}))
    sys.exit()
commands = [dice.choices(OPERANDS + OPTIONS, k=dice.randint(0, 7)) for _ in range(200 if sys.argv[2] == "run" else 40)]
assert {is_denied(words) for words in commands} == {False, True}
for words in commands:
    outcome = is_refused(words)
    assert outcome == is_denied(words), (outcome, words, rules)
