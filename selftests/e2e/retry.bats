# Without the module nothing can wait, and all else is as with it.
# shellcheck disable=SC2016,SC2088,SC2154 # the cell's shell expands these; next_question sets $id
load helpers

teardown() {
	end_all_cells
}

@test "an ask denies and raises the question, and a yes is for one retry" {
	agent sh -c 'echo one >~/a'
	start_job --ask 'read=~/a'
	exits 1 in_job 'cat ~/a'
	says "Permission denied"
	next_question
	same "$(jq -c '[.object, .exe, .waiting]' <<<"$question")" '["/home/agent/a","/usr/bin/cat",false]'
	agent cordon answer "$id" allow
	same "$(in_job 'cat ~/a')" one
	exits 1 in_job 'cat ~/a'
	next_question
	agent cordon answer "$id" allow --always
	same "$(in_job 'cat ~/a ~/a')" $'one\none'
	same "$(events "$job" 'select(.exe == "/usr/bin/cat") | [.op, .verdict, .argv[1]]' | head -n3)" \
		'["exec","allow","/home/agent/a"]'$'\n''["question","allow",null]'$'\n''["read","deny",null]'
	cordon audit verify
}
