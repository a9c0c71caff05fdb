"""calls.py own|cell: prints the nanoseconds that running "true" takes, as the least of several batches."""
import subprocess
import sys
import timeit

import cordon

ROUNDS = 20
cell = cordon.Cell() if sys.argv[1] == "cell" else None


def call():
    status = cell.run(["true"]).exit_code if cell else subprocess.run(["true"], capture_output=True).returncode
    assert not status


print(int(min(timeit.repeat(call, number=ROUNDS)) / ROUNDS * 1e9))
