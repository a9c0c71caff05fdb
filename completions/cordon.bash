# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Commands and options are read from --help, so that this cannot fall behind.

# Not compgen -W, which would expand what a cell's name or a file's holds.
_cordon_offer() {
	local word
	while IFS= read -r word; do
		[[ $word == "$current"* ]] && COMPREPLY+=("$(printf %q "$word")")
	done
}

_cordon_profiles() {
	local file
	for file in ~/.config/cordon/profiles/*.json /etc/cordon/profiles/*.json @DATADIR@/cordon/*.json; do
		[[ -e $file && $file != *.schema.json ]] && basename "$file" .json
	done
}

_cordon_agents() {
	local file
	for file in {~/.config,/etc,@DATADIR@}/cordon/agents/*.json; do
		[[ -e $file ]] && basename "$file" .json
	done
}

_cordon_cells() {
	cordon ps --all 2>/dev/null | awk 'NR > 1 { if ($1 != "team") print $1; if ($2 != "-") print $2 }'
}

_cordon() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_cordon_offer < <(cordon --help | awk '/^  [a-z]/ { print $1 }')
		return 0
	fi
	if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		[[ $previous == -- && $command != claude && $command != agent ]] && _cordon_offer < <(compgen -c -- "$current")
		return 0
	fi
	[[ $current == -* ]] && previous=option
	case $previous in
	option) _cordon_offer < <(cordon "$command" --help 2>/dev/null | sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p') ;;
	-p | --profile | check | diff) _cordon_offer < <(_cordon_profiles) ;;
	--cell | --join | kill | freeze | thaw | release | renew | review | changes | undo | grant | revoke | env) _cordon_offer < <(_cordon_cells) ;;
	--allow | --ask | --deny | --lift)
		_cordon_offer < <(printf '%s=\n' list read load exec write delete own connect listen commands requests pushes graphql tools models images env capabilities namespaces)
		;;
	--review) _cordon_offer <<<write= ;;
	--limit) _cordon_offer < <(printf '%s=\n' timeout processes memory cpus tool_calls tool_timeout spend_usd spend_period) ;;
	--audit) _cordon_offer < <(printf '%s\n' denials all strict) ;;
	--format) _cordon_offer < <(printf '%s\n' text json ocsf) ;;
	agent) _cordon_offer < <(_cordon_agents) ;;
	import) _cordon_offer < <(printf '%s\n' srt claude) ;;
	esac
	[[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null
	return 0
}

complete -o default -F _cordon cordon
