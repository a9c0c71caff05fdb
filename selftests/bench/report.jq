# SPDX-License-Identifier: GPL-2.0
# From {MEASURE: {SUBJECT: figure}} to two Markdown tables: what each adds, and Cordon's targets.
. as $all
| def added(measure; subject): $all[measure][subject] - $all[measure].unconfined;
def ratio(part; whole): if whole == null then null elif whole > 0 then part / whole else -1 end;
def share(measure; subject): added(measure; subject) / $all[measure].unconfined;
def against_rivals(measure):
	ratio(added(measure; "cordon"); [added(measure; "landlock"), added(measure; "apparmor")] | min);
def against_landlock(measure; subject): ratio(added(measure; subject); added(measure; "landlock"));
def writers: "tar", "link", "sed", "checkout", "chmod", "clone", "remove";
def writing(size; subject): [writers as $name | added("\($name)-\(size)"; subject)] | add;
def row: "| " + (map(tostring) | join(" | ")) + " |";
def judged(name; value; limit):
	if [value? | numbers] == [] then empty
	else [name, (value * 1000 | round / 1000), limit // "",
		if limit == null then "" elif value <= limit then "met" else "**missed**" end] end | row;
# Nothing that Cordon adds is free, so a figure that says so is noise. A row that was not measured is left out.
def target(name; value; limit):
	if any(value? | numbers; . <= 0) then [name, "", limit // "", "inconclusive"] | row else judged(name; value; limit) end;
def counted(target): if $all.unit == "instructions" then target else empty end;

["landlock", "apparmor", "bubblewrap", "srt", "cordon", "snapshot", "outside", "no-module"] as $subjects
| (["Added to", "Unconfined", "Landlock", "AppArmor", "bubblewrap", "srt", "Cordon", "With a snapshot", "Outside a cell", "No module"] | row),
([range(10) | "---"] | row),
({
	"open-3": "open and close, depth 3", "open-7": "depth 7", "open-12": "depth 12",
	"cold-7": "depth 7, just after a rename", scatter: "one of 10,000 files, at random",
	"on-6.1-3": "on Linux 6.1, depth 3", "on-6.1-7": "on Linux 6.1, depth 7", "on-6.1-12": "on Linux 6.1, depth 12",
	"open-fuse": "on FUSE, depth 7", "open-bound": "through a bind mount, depth 7", connect: "a TCP connection",
	stat: "stat", pipe: "write and read on a pipe", unix: "send on a unix socket", tcp: "send on TCP",
	build: "a C build", grep: "grep -r, 10,000 files", "git-status": "git status, 10,000 files",
	unpack: "unpacking 32 files", "tar-600": "tar x, 600 files", "link-600": "cp -al", "sed-600": "sed -i",
	"checkout-600": "git checkout", "chmod-600": "chmod -R", "clone-600": "git clone", "remove-600": "rm -r",
	"npm-600": "npm install", start: "starting true"
} | to_entries[] | .key as $measure | select($all[$measure])
	| [.value, $all[$measure].unconfined]
	+ [$subjects[] | if $all[$measure][.] then added($measure; .) else "" end] | row),
"",
(["Cordon's cost", "Measured", "Target", ""] | row),
([range(4) | "---"] | row),
target("open at depth 3, against the cheaper of Landlock and AppArmor"; against_rivals("open-3"); 0.75),
target("the same at depth 7"; against_rivals("open-7"); 0.35),
target("the same at depth 12"; against_rivals("open-12"); 0.5),
([["3", 1.25], ["7", 0.5], ["12", 1]][] as [$depth, $limit]
	| target("without the module, at depth \($depth), against Landlock"; against_landlock("open-" + $depth; "no-module"); $limit)),
(("3", "7", "12") as $depth
	| target("on Linux 6.1, at depth \($depth), against Landlock"; against_landlock("on-6.1-" + $depth; "no-module"); 2)),
({"open-fuse": "an open on FUSE", "open-bound": "an open through a bind mount",
	scatter: "opens at random", unpack: "unpacking", "git-status": "git status"} | to_entries[] | .key as $measure
	| target("\(.value), against Landlock"; against_landlock($measure; "cordon"); 1),
	target("the same without the module"; against_landlock($measure; "no-module"); 1)),
({"600": "600", "3000": "3,000"} | to_entries[] as {key: $size, value: $files}
	| target("the writing programs on \($files) files, against Landlock"; ratio(writing($size; "cordon"); writing($size; "landlock")); 1),
	target("the same with a snapshot"; ratio(writing($size; "snapshot"); writing($size; "landlock")); 1.5),
	target("the same without the module"; ratio(writing($size; "no-module"); writing($size; "landlock")); 1),
	target("the same outside any cell, as a share of the one that suffers most"; [writers as $name | share("\($name)-\($size)"; "outside")] | max; 0.04)),
target("npm install, as a share of it"; share("npm-600"; "cordon"); null),
target("the same with a snapshot"; share("npm-600"; "snapshot"); null),
# A call takes the place of the language's own way, so it can really cost less.
({python: "Python", node: "TypeScript"} | to_entries[]
	| judged("a call from \(.value), beyond the language's own way, against bubblewrap's start"; ratio(added("call-" + .key; "cordon"); added("call-start"; "bubblewrap")); 0.1)),
target("an open with `programs` and `after`, against without"; ratio(added("open-entries"; "entries"); added("open-entries"; "plain")); 1.1),
target("an exec, likewise"; ratio($all["exec-entries"].entries; $all["exec-entries"].plain); 1.02),
target("a start, likewise"; ratio($all["start-entries"].entries; $all["start-entries"].plain); null),
target("send on TCP in a plain cell once another has had `after`, against before"; ratio($all["tcp-entries"].beside; $all["tcp-entries"].before); null),
target("open under 10,000 rules, against 10"; ratio(added("open-7"; "rules-10000"); added("open-7"; "rules-10")); 1.05),
target("open in a nested cell, against one cell"; ratio(added("open-7"; "nested"); added("open-7"; "cordon")); 2),
target("open outside any cell, as a share of it"; share("open-3"; "outside"); 0.04),
target("send on TCP, as a share of it"; share("tcp"; "cordon"); 0.04),
counted(target("send on a unix socket, in instructions"; added("unix"; "cordon"); 450)),
target("a warm `cordon run`, against bubblewrap"; ratio(added("start"; "cordon"); added("start"; "bubblewrap")); 0.25),
target("the same in a git repository"; ratio(added("start"; "repository"); added("start"; "bubblewrap")); null),
target("the same without the module"; ratio(added("start"; "no-module"); added("start"; "bubblewrap")); 0.25),
target("the same without the module, among 10,000 files"; ratio(added("start"; "no-module-repository"); added("start"; "bubblewrap")); 0.25),
target("the first run in a workspace, against bubblewrap"; ratio(added("start"; "new-workspace"); added("start"; "bubblewrap")); 1),
target("the very first, which compiles the profile"; ratio(added("start"; "uncompiled"); added("start"; "bubblewrap")); null),
target("the first after a boot, with rules that were used before"; ratio(added("launch"; "restarted"); added("launch"; "bubblewrap")); 1),
target("`codex sandbox`, against bubblewrap"; ratio(added("launch"; "codex"); added("launch"; "bubblewrap")); null),
({claude: "claude", codex: "agent codex", gemini: "agent gemini", opencode: "agent opencode"} | to_entries[] | ("launch-" + .key) as $measure
	| target("`cordon \(.value)`, against `codex sandbox`"; $all[$measure].cordon / $all.launch.codex; 0.5),
	target("the same without the module"; $all[$measure]["no-module"] / $all.launch.codex; 0.5)),
counted(target("a fresh cell within one that exists, in instructions"; added("job"; "cordon"); 400000)),
target("a start beside another user's flood of denials, against beside a busy loop"; $all["crowded-start"] | ratio(.flood; .["busy-loop"]); 2),
counted(target("`cordon_enter`, in instructions"; $all.enter.cordon; 1000000)),
target("a C build, as a share of it"; share("build"; "cordon"); 0.01),
target("the same with a snapshot, whose changes are recorded"; share("build"; "snapshot"); 0.01),
target("the first snapshot of 50,000 files and 500 MB, against `cp -a`"; $all["first-snapshot"] | .cordon / .unconfined; 1.5),
target("a later one, against `git status`"; $all["later-snapshot"] | .cordon / .unconfined; 2),
target("the first of 500,000 small files, against 50,000"; $all["first-snapshot"] | .["500000"] / .["50000"]; 11),
target("a later one, likewise"; $all["later-snapshot"] | .["500000"] / .["50000"]; 11),
target("the launcher's memory for them, in MiB"; [$all["first-snapshot-memory", "later-snapshot-memory"]["500000"]] | max / 1048576; 256),
target("`cordon changes` of 20,000 changes, against 2,000"; $all.changes | .["20000"] / .["2000"]; 12),
target("`cordon undo`, likewise"; $all.undo | .["20000"] / .["2000"]; 12),
target("grep -r, as a share of it"; share("grep"; "cordon"); 0.05),
target("the same without the module, against Landlock"; against_landlock("grep"; "no-module"); 1),
target("a stored audit event, against auditd's"; ratio(added("event"; "cordon"); added("event"; "auditd")); 0.25),
target("an MCP `read_file`, against bubblewrap starting `true`"; $all.mcp.cordon / $all.start.bubblewrap; 0.5),
target("a download through the gate, against direct (0.7 of the speed is 1.429)"; $all.download.cordon / $all.download.unconfined; 1.429),
target("a download from an inspected host, against direct TLS (0.4 of the speed is 2.5)"; $all["tls-download"] | .cordon / .unconfined; 2.5),
target("the same while the reply is searched for a credential"; $all["tls-download"] | .credential / .unconfined; 2.5),
target("the proxy's peak memory over 1 GiB, in MiB"; $all.memory.proxy / 1048576; 32),
target("an exec under 100 rules on commands, as a share of it"; share("other-exec"; "cordon"); 0.02),
target("the same if a rule names the program"; share("exec"; "named"); 0.02),
target("a container's run through `cordon-runtime` beside 110 others, as a share of runc's"; share("container"; "cordon"); 0.05),
target("the same, against that run with no other"; $all.container | .cordon / .alone; 1.05),
target("an exec beside 128 bindings, against beside 4"; $all["bound-exec"] | .["128"] / .["4"]; 1.01),
target("`audit --since 10m` on 512 MB of trail, against the same query without it"; $all["query-recent"]["512"] / $all["query-denials"]["512"]; 0.05),
target("the query that grows most on ten times that trail, by how much"; [$all["query-" + ("recent", "denials", "user", "summary", "tree", "export")] | .["5120"] / .["512"]] | max; 12),
target("the most memory that a query takes there, in MiB"; [$all["query-memory"][]] | max / 1024; 64),
target("the idle daemon's memory, in MiB"; $all.memory.cordon / 1048576; 16),
target("the same with the keeper and the gate, as PSS"; $all.memory.all / 1048576; null),
target("a cell's memory with 10,000 alive, in KiB"; $all["cell-memory"].cordon / 1024; 16)
