# Calls that wait for a person. retry.bats has those that cannot.
# shellcheck disable=SC2016,SC2088,SC2154 # the cell's shell expands these; next_question sets $id
load helpers

setup() {
	fresh_home
	agent sh -c 'mkdir ~/docs && echo one >~/docs/a && echo two >~/docs/b && printf "#!/bin/sh\necho ran" >~/docs/tool && chmod +x ~/docs/tool'
}

teardown() {
	end_all_cells
}

# answer OP OBJECT ANSWER...: the next question must be this one, with its call waiting.
answer() {
	next_question
	[[ $question == *"\"op\":\"$1\",\"object\":\"$2\""*'"waiting":true'* ]] || same "$question" "$1 $2"
	agent cordon answer "$id" "${@:3}"
}

screen_says() {
	tmux capture-pane -pJ | grep -qF -- "$1"
}

@test "an open waits, and a yes is for that one open" {
	start_job --ask 'read=~/docs'
	order 'read -r x <~/docs/a && echo $x; read -r x <~/docs/a'
	answer read ~/docs/a allow
	answer read ~/docs/a deny
	exits 1 result
	same "${output%%$'\n'*}" one
	says "Permission denied"
	same "$(events "$job" 'select(.op == "answer" or .op == "read") | [.op, .verdict, .uid, .reason]' | xargs)" \
		"[answer,allow,1000,null] [answer,deny,1000,null] [read,deny,1000,the answer was no]"
	# To ask about reading is not to offer writing.
	exits 1 in_job 'echo >~/docs/a'
	same "$(agent cordon questions)" ""
}

@test "--always lasts as long as the cell, for that object alone" {
	start_job --ask 'read=~/docs'
	order 'ls ~/docs; cat ~/docs/a ~/docs/a ~/docs/b ~/docs/b'
	answer list ~/docs allow --always
	answer read ~/docs/a allow --always
	answer read ~/docs/b deny --always
	exits 1 result
	says $'tool\none\none\n'
	kill_daemon
	start_daemon
	same "$(in_job 'ls ~/docs >/dev/null; cat ~/docs/a')" one
	exits 1 agent cordon explain --cell job read ~/docs/b
	says "denied by cordon answer"
	exits 3 agent cordon explain --cell job read ~/docs/tool
}

@test "creating, removing, executing and connecting wait too" {
	background perl -MIO::Socket -e '$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8124", Listen => 5); print { $s->accept } "tcp\n"'
	background perl -MIO::Socket -e '$s = IO::Socket::UNIX->new(Local => "/tmp/s", Listen => 5); print { $s->accept } "unix\n"'
	eventually test -S /tmp/s
	start_job -p '{"extends": ["workspace"], "otherwise": "ask"}'
	order 'set -C; echo new >~/docs/c; ~/docs/tool; rm ~/docs/b; head -n1 </dev/tcp/127.0.0.1/8124; perl -MIO::Socket -e "print IO::Socket::UNIX->new(q(/tmp/s))->getline"; cat ~/.ssh/id_ed25519'
	answer write ~/docs/c allow
	answer exec ~/docs/tool allow
	answer delete ~/docs/b allow
	answer connect 127.0.0.1:8124 allow
	answer connect unix:/tmp/s allow
	# A deny is never asked about.
	exits 1 result
	says $'ran\ntcp\nunix\ncat: /home/agent/.ssh/id_ed25519: Permission denied'
	same "$(cat ~/docs/c; ls ~/docs)" $'new\na\nc\ntool'

	order 'head -n1 </dev/tcp/127.0.0.1/8125'
	answer connect 127.0.0.1:8125 deny
	exits 1 result
	says "connect: Permission denied"
	same "$(events "$job" 'select(.object == "127.0.0.1:8125" and .op == "connect") | .reason' | xargs)" "the answer was no"
}

@test "a sleeper can be killed, and holds up nobody, not even in the directory that it is creating in" {
	start_job --ask 'write=~/docs'
	order 'echo $BASHPID >pid; echo >~/docs/c'
	next_question
	agent touch ~/docs/other
	same "$(cell --join job -- echo free)" free
	kill "$(<pid)"
	exits 143 result
	not test -e ~/docs/c
	eventually not fetch_question
}

@test "no answer in time is a denial, and so is no daemon" {
	configure '{"ask": {"timeout": "1s"}}'
	exits 1 cell --ask 'read=~/docs' -- cat ~/docs/a
	says "Permission denied"
	says "nobody answered"
	configure '{"ask": {"timeout": "1h"}}'

	start_job --ask 'read=~/docs'
	order 'cat ~/docs/a'
	next_question
	kill_daemon
	exits 1 result
	says "Permission denied"
	exits 1 in_job 'cat ~/docs/a'
	start_daemon
	order 'cat ~/docs/a'
	answer read ~/docs/a allow
	same "$(result)" one
}

@test "only the owner answers, and only from outside" {
	start_job --ask 'read=~/docs'
	order 'cat ~/docs/a'
	next_question
	same "$(as nobody cordon questions; cell --join job -- cordon questions; cell -- cordon questions)" ""
	exits 1 as nobody cordon answer "$id" allow
	exits 1 cell -- cordon answer "$id" allow
	exits 1 cell --join job -- cordon answer "$id" allow --always
	says "from outside it"
	cordon answer "$id" allow
	same "$(result)" one
}

@test "the host's command and the owner's get each question, and an approver answers by name" {
	cp /etc/passwd /etc/group "$BATS_TEST_TMPDIR"
	echo 'ana:x:2001:2001::/:/bin/sh' >>/etc/passwd
	echo 'oncall:x:3001:ana' >>/etc/group
	configure '{"ask": {"notify": "cat >>/srv/told", "approvers": ["oncall"]}, "metrics": {"listen": "127.0.0.1:9464"}}'
	outside 'mkdir -p ~/.config/cordon; echo "{\"ask\": {\"notify\": [\"tee\", \"-a\", \"$HOME/told\"]}}" >~/.config/cordon/config.json'
	start_job --ask read=~/docs
	order 'cat ~/docs/a'
	eventually test -s /srv/told -a -s ~/told
	next_question
	same "$(jq -c '[.id, .op, .object, .user, .waiting]' /srv/told ~/told | uniq)" "[$id,\"read\",\"$HOME/docs/a\",\"agent\",true]"
	same "$(stat -c %U ~/told) $(as nobody cordon questions)" "agent "
	exits 1 as nobody cordon answer "$id" allow
	exits 1 as ana env HOME=/ cordon run -w /tmp -- cordon answer "$id" allow
	as ana cordon answer "$id" allow
	same "$(result)" one
	same "$(events "$job" 'select(.question) | [.op, .question, .user]' | xargs)" "[question,$id,agent] [answer,$id,ana]"
	curl -s http://127.0.0.1:9464/metrics | grep -q '^cordon_questions_total [1-9]'

	# A program that the cell can rewrite is not run outside it.
	in_job 'echo "touch ~/escaped" >tell'
	echo '{"ask": {"notify": "sh ~/app/tell"}}' >~/.config/cordon/config.json
	order 'cat ~/docs/b'
	eventually grep -q "the cell could have written this program" /var/log/cordond.log
	not test -e ~/escaped
	cp "$BATS_TEST_TMPDIR"/{passwd,group} /etc
	configure '{}'
}

@test "each cell that asks needs its own yes, and none is asked if another denies" {
	start_job --ask 'read=~/docs'
	exits 1 in_job 'cordon run -- cat ~/docs/a'
	order 'cordon run --ask "read=~/docs" -- cat ~/docs/a'
	answer read ~/docs/a allow
	answer read ~/docs/a allow
	same "$(result)" one
}

@test "callers share a question, and a grant settles it" {
	start_job --ask 'read=~/docs'
	# Through a pipe: into one file, cat uses copy_file_range(), and two can write at one offset.
	order '{ cat ~/docs/a & cat ~/docs/a; wait; } | sort'
	two_wait() { (($(pgrep -xc -r S cat -u agent) == 2)); }
	eventually two_wait
	next_question
	same "$(agent cordon questions --json | wc -l)" 1
	agent cordon grant job 'read=~/docs'
	same "$(result)" $'one\none'
}

@test "moving or linking a file does not get round the question" {
	start_job --ask read=private
	agent sh -c 'mkdir private && echo three >private/c'
	order 'ln private/c c'
	exits 1 result
	says "Invalid cross-device link"
	order 'perl -e "rename q(private), q(public) or die \$!"'
	answer delete ~/app/private allow
	exits 18 result
}

@test "watch shows events and takes answers, in a terminal" {
	name=$'\e]0;owned\a\e[2J'
	agent cp ~/docs/a "$HOME/docs/$name"
	tmux new-session -d -x 160 -y 50 "trap : INT; setpriv --reuid=1000 --regid=1000 --clear-groups cordon watch; echo left with \$?; stty -a; sleep 999" 3>&-
	eventually screen_says "Watching your cells"
	start_job --ask 'read=~/docs'
	eventually screen_says 'start with "workspace"'

	order "cat ~/docs/a ~/docs/b ~/docs/${name@Q}"
	eventually screen_says "(job) read $HOME/docs/a ?"
	tmux send-keys y
	eventually screen_says "(job) read $HOME/docs/b ?"
	tmux send-keys n Enter
	eventually screen_says '\x1b]0;owned\x07\x1b[2J'"' ?"
	tmux send-keys a A
	exits 1 result
	says $'one\ncat: /home/agent/docs/b: Permission denied\none'
	eventually screen_says "deny read $HOME/docs/b by cat"
	screen_says "Watching your cells"

	tmux send-keys C-c
	eventually screen_says "left with 130"
	eventually screen_says " icanon "
	tmux kill-server
}
