cordon(1)

# NAME

cordon - confine a program, and all that it starts, to what a profile grants

# DESCRIPTION

A _profile_ is a JSON file that grants rights, such as reading a directory or connecting to a host. A
_cell_ is a process tree that runs under a profile. The kernel denies the cell whatever the profile
does not grant. *cordon* starts cells, changes them, and reports what they did.

# COMMANDS

Every command has *--help*. Commands that print a report take *--json*, and then print one JSON object
per line. A _cell_ argument is a cell's id or its name. Except with *env*, a binding's name means all
its cells. So does an endpoint's name with *audit*, *grant*, *revoke*, *kill* and *renew*. A container's
name or short id means its cell.

*run* [_options_] [*--name* _name_] [*--dry-run*] [*--keep*] [*-q*] -- _command_...
	Runs _command_ in a new cell. When the command exits, any processes that it left running are
	ended, unless *--keep* is given. The standard streams, the terminal and signals work as they
	would without Cordon, and all other descriptors are closed. One difference is that a signal sent
	with *kill*(2) to the whole process group reaches the command twice. With *--dry-run*, any access
	that this cell would deny is allowed, recorded and listed.

	Afterwards, unless *-q* is given, denials and changes that await review are listed on stderr, as are
	withheld variables that the command may have needed. If the command succeeded, at most five denials
	are listed. At a terminal, *run* then shows the changes and asks what to do with them.

*run* *--join* _cell_ -- _command_...
	Runs _command_ in a cell that is already running. If the caller is in a cell, _cell_ must be nested
	in that one. A cell that limits memory or processors can be joined only from the cgroup in which it
	was started, or from one above that.

*agent* _name_ [_options_] [*--name* _name_] [*--dry-run*] [*--servers* _file_] [*-q*] [-- _argument_...]
	Runs a coding agent in a cell, and what it starts in a tighter one. The agent is *codex*, *gemini*,
	*opencode*, *claude*, or one that you have described. *agent claude* is the same as *claude*.

*claude* [_options_] [*--name* _name_] [*--dry-run*] [*--servers* _file_] [*-q*] [-- _argument_...]
	Runs Claude Code in a cell, and the commands that it starts in a tighter one. With
	*--managed-settings*, prints the settings file with which an administrator can make this mandatory.

*init* [*-w* _dir_] [*--name* _name_]
	Writes a named profile for the workspace's toolchains, registries and git remotes.

*import* [*-w* _dir_] *srt*|*claude* _file_
	Converts the settings of srt or Claude Code in _file_ to a profile, and prints it. Reports on stderr
	what became of each key.

*mcp* [_options_] [*--name* _name_] [*--dry-run*] [*--servers* _file_] [*--fresh-tmp*] [*--processes*]
	Serves MCP on stdio, offering Cordon's own tools and those of the servers in _file_. Each call is
	confined, and *--fresh-tmp* gives each its own temporary directory. With *--processes*, the client may also
	start any program that the cell allows, whatever the rules on tools say, as Cordon's libraries do.
	Exits 0 when its input ends, 125 if it cannot start, 124 if its cell runs out of time, and
	137 if its cell is killed.

*mcp login* [*--servers* _file_] [*--scope* _scopes_] [*--client-id* _id_] [*--port* _port_] _server_++
*mcp logout* [*--servers* _file_] _server_
	Logs in to an MCP server with OAuth, or forgets that login. _server_ is a URL, or a name in _file_,
	which is _.mcp.json_ by default.

*attach* [_options_] [*--name* _name_] _pid_
	Confines a running process, its threads and its descendants, and prints the cell's id.

*ps* [*--all*]
	Lists cells as a tree, with how much of each limit is left. *--all* adds the idle cells of bindings,
	and what each binding has spent. With *--json*, a team's line has a _cell_ of null, and each cell has its
	_team_ and its _user_.

*kill* _cell_
	Ends every process in a cell. Only root and the cell's owner may do this, and the owner must be
	outside the cell.

*freeze* _cell_, *thaw* _cell_
	Stop every process in a cell and let nothing new run in it, and let it go on. Whoever may kill the cell
	may do this, but only root can thaw what root has frozen.

*renew* _cell_
	Gives a cell all its tool calls again. An endpoint's calls that are under way are cut short. Run it as root.

*grant* [*--lift*] _cell_ _right_=_rule_, *revoke* _cell_ _right_=_rule_
	Changes the rules of a running cell. A grant also applies to the enclosing cells that the caller may
	change. *revoke* undoes the same grant, or adds a deny if there was no such grant.

*watch* [*--cell* _cell_] [*--denied*]
	Shows events as they happen. On a terminal, you answer each question from an *ask* rule with one key.

*questions* [*--cell* _cell_], *answer* _id_ *allow*|*deny* [*--always*]
	List and answer those questions from a script. An answer with *--always* lasts as long as the cell.

*review* [_cell_] [*--accept* _path_]... [*--discard* _path_]...
	Shows each change to a file under review that was not cleared, as a diff. The options put the changes
	at or beneath _path_ into effect, or drop them. Only their user and root may do this, from outside
	every cell. With *--json*, each line has _path_, _state_, _cell_, _name_, and one of _diff_, _copy_ and
	_error_. The state is *held*, *set aside*, *accepted*, *discarded* or *failed*.

*changes* [_cell_] [*-w* _dir_] [*--diff*] [*--html* _file_]
	Shows what a cell created, changed, moved or removed, and its checkpoints. The default is the latest cell
	in this workspace that has a snapshot. For a cell that had none, it lists the paths that the trail names.
	*--diff* adds a diff of each text file of up to 2 MiB. *--html* writes one page with the diffs, the
	commits, what awaits review, the denials, the hosts reached and the spend.

	With *--json*, each change has _path_, _change_, _from_, _type_, _state_ and _reason_, and _diff_ if
	you asked for it. A ref also has _ref_, _summary_ and _commits_. Then come a line with _gap_ if the
	record has one, and a line for each _checkpoint_.

*changes* *--cells* [*-w* _dir_]
	Lists the cells that can be undone in this workspace, the latest first. If a reboot has given two the
	same id, the earlier is written like *7@12*.

*undo* [_cell_] [_path_]... [*-w* _dir_] [*--to* _n_] [*--dry-run*] [*--force*]
	Puts back what that cell changed since its start, or since checkpoint _n_. What someone else changed too is
	left alone, unless *--force* is given. With paths, only what is at or beneath them is put back.
	*--dry-run* shows what would happen. No cell may do this.

*audit* [*--cell* _cell_] [*--user* _user_] [*--op* _op_]... [*--denied*] [*--since* _time_] [*--until* _time_] [*--summary* | *--tree* | *-f*] [*--format* _format_] [*--directory* _dir_]
	Prints the audit trail, including the events of cells that have ended. *--cell* keeps a cell and
	those nested in it, *--user* one user's processes, *--op* one kind of event, and *--denied* what was
	or would have been denied. A _time_ is a duration such as *10m*, a date, or an RFC 3339 time. If the
	clock was set back, *--since* and *--until* can miss the events of that period.

	*-f* follows new events, and *--directory* reads a copy of the trail. *--summary* prints totals
	instead: programs, changed files, hosts, denials and spend. It lists the 20 most frequent of each,
	or 2,000 with *--json*, and counts the rest in a last row that has no name. *--tree* prints each process
	beneath the one that made it, with how it ended. The _format_ is *text*, *json* or *ocsf*. A cell or a
	user that is neither known nor in the trail is an error.

*audit verify* [*--directory* _dir_] [*--key* _file_ [*--checkpoint* _file_]]
	Names each line of the trail that was changed, removed or moved. Run it as root, or on a copy. *--key*
	checks the trail's signed checkpoints with the host's public key. *--checkpoint* also requires the trail
	to reach the last signed checkpoint in a file that a collector has kept.

*learn* [_options_] [*-q*] *-o* _file_ -- _command_...
	Runs _command_, allowing whatever no rule covers, and drafts a profile in _file_ from what it used.

*learn* [_options_] *-o* _file_ *--cell* _cell_ [*--user* _user_] [*--since* _time_] [*--until* _time_] [*--directory* _dir_]
	Drafts a profile from what the trail has of a dry run.

*inspect* [_options_] [*--html* _file_] [*--flatten*]
	Prints all the rules and settings that a cell would have, their hash, and any warnings. *--html*
	writes them as a web page, and *--flatten* prints them as one profile.

*check* _profile_... | *--config* _dir_
	Validates profiles, or a directory laid out like _/etc/cordon_.

*explain* [_options_ | *--cell* _cell_] _right_ _object_
	Prints whether the access would be allowed, and the rule that decides. With _options_, it considers
	only those options. With *--cell*, it considers that running cell and the cells around it.

*diff* [*-w* _dir_] _a_ _b_
	Prints what profile _b_ grants beyond _a_ in this workspace, with an example for each rule.
	It compares rights and limits, not the values that *env* and *workdir* set.

*doctor* [*--fix*]
	Checks the host, the bindings and each of the daemon's helper processes, tests that an access is really
	denied, and says how to fix whatever is missing. *--fix* adds bpf to the boot loader's *lsm=*, after asking.

*reload* [*--dry-run*] [*--revert-after* _time_], *reload* *--confirm*
	Puts the bindings, endpoints, providers and settings in _/etc/cordon_ into force. Run it as root.
	*--dry-run* only says what would change, and which processes would be confined. With *--revert-after*, the
	reload is taken back unless *--confirm* follows in time. Without it, a reload that would confine its
	caller, an administrator or the way to log in is refused.

*bindings*
	Lists the bindings in force, how they differ from their files, and the processes that match but are not
	confined. Run it as root. With *--json*, each line has _name_, _state_, _hash_, _processes_, _frozen_, _drift_ and
	_unconfined_. The state is *enforcing*, *dry run*, *removed* or *not loaded*.

*release* _cell_
	Frees the processes of a binding that was removed. Run it as root.

*env* _cell_
	Prints the environment variables of a binding's cell.

*check*, *explain*, *diff*, *inspect*, *init* and *import* work without the daemon. So does *audit*, when
root runs it.

# OPTIONS

*-p*, *--profile* _profile_
	A name, a path or JSON text. The option may be repeated. It replaces the default profile, which is
	the one that *init* wrote for this workspace, or else *workspace*.

*-w*, *--workspace* _dir_
	The directory that the command works on, which relative paths in rules start from. The default is the
	enclosing cell's workspace, or else the current directory. Your home and the directories above it
	have to be named.

*-e*, *--env* _name_[=_value_]
	Passes your variable _name_ on to the cell, or sets it there.

*--allow*, *--ask*, *--review*, *--deny*, *--lift* _right_=_rule_
	Adds one rule. The rights are list, read, load, exec, write, delete, own, connect, listen, commands,
	requests, pushes, graphql, tools, models, images, env, capabilities and namespaces.

*--credential* _name_[=_host_,...]
	Gives the cell a placeholder for your variable _name_, or for that key of a masked file such as _.env_.
	The real value is put into its requests to those hosts.

*--limit* _name_=_value_
	Sets a limit. The names are timeout, processes, memory, cpus, tool_calls, tool_timeout, spend_usd and
	spend_period.

*--audit* _level_
	Sets how much is recorded. The levels are denials, all and strict.

*--snapshot*, *--no-snapshot*
	Whether the workspace is kept as it was, for *changes* and *undo*. *agent* and *claude* keep it by
	default, and *run* and *mcp* do not.

# EXIT STATUS

*run*, *agent*, *claude* and *learn* exit with the command's status, or with one of these:

- 124 if the time limit was reached
- 125 if the command could not be confined, and so did not run
- 126 if the command may not be executed
- 127 if the command was not found
- 128+_n_ if signal _n_ ended the command

*explain* exits 0 for allow, 1 for deny and 3 for ask or review. *diff* exits 0 if _b_ grants nothing beyond _a_,
and 1 if it does. Both exit 2 if they cannot tell. *undo* exits 0 only if all is back, and 1 if it left
something other than dependencies, builds, caches and temporary files. It and *changes* exit 2 if they fail. The other commands exit 0 or 1. Every command exits 2
on a usage error.

# ENVIRONMENT

In a cell, *CORDON_CELL* holds the cell's id, and *TMPDIR* names its private directory.

# FILES

_~/.config/cordon/profiles_, _/etc/cordon/profiles_
	Where profiles are looked up by name.

_~/.config/cordon/agents_, _/etc/cordon/agents_
	Where descriptions of agents are looked up.

_~/.config/cordon/config.json_
	Your own *ask.notify*.

_/var/lib/cordon/snapshots/UID_
	A user's snapshots.

# EXAMPLE

	cordon run --allow connect=localhost:5432 --limit timeout=10m -- make test

# SEE ALSO

*cordond*(8), *cordon_enter*(3), and in the source _docs/tutorial.md_ for a first walk-through,
_docs/profiles.md_ for the profile language,
_docs/agents.md_, _docs/claude-code.md_, _docs/undo.md_, _docs/review.md_, _docs/asking.md_, _docs/commands.md_,
_docs/requests.md_, _docs/mcp.md_, _docs/servers.md_ and _docs/audit.md_.
