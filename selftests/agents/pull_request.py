"""For pushes.bats, which has the forge: the real Claude Code goes from a clone to a pull request.

Prints the questions that were asked. Each is answered with no.
"""
import os
import threading
import time

from claude_code import API_KEY, PROMPTLESS, bash, environment
from harness import cordon, has, listed, run
from memory import holders_of
from provider import Provider

TOKEN = os.environ["GH_TOKEN"]
LONG = {"timeout": 600_000}


def refuse_all():
    while not time.sleep(1):
        for question in listed("questions"):
            print(question["object"], flush=True)
            cordon("answer", question["id"], "deny")


threading.Thread(target=refuse_all, daemon=True).start()
holders = []
provider = Provider(
    work=bash("""git clone -q https://github.com/acme/app.git $TMPDIR/clone && git switch -qc fix &&
        git lfs track '*.bin' && echo large >a.bin && git add -A && git commit -qm one &&
        git lfs push origin fix && git push -q origin fix &&
        gh pr create -R acme/app -H fix -B main -t Fix -b Text &&
        gh pr comment -R acme/app 1 -b More && echo finished""", **LONG),
    main=bash("git push origin fix:main", **LONG), delete=bash("git push origin :fix", **LONG),
    merge=bash("gh pr merge -R acme/app 1 --merge", **LONG),
    look=bash("env; git config -l; gh auth token; grep -r '' .git/config .git/lfs/logs"),
    search=lambda: holders.extend((holders_of(TOKEN), holders_of("cordon_placeholder_"))))
output = run("cordon", "claude", "-p", "github-pr", "--", *PROMPTLESS,
             env=environment(provider, ANTHROPIC_API_KEY=API_KEY, GH_TOKEN=TOKEN))
has(provider.seen["work"], "finished")
has(provider.seen["main"], "Cordon denied push update github.com/acme/app refs/heads/main")
assert TOKEN not in str(provider.seen) + output + str(listed("audit"))
assert not holders[0] and holders[1], holders
