#compdef cordon
# SPDX-License-Identifier: GPL-2.0
# Commands and options are read from --help, so that this cannot fall behind.

local -a offers
local dashes=${words[(i)--]}

if ((CURRENT == 2)); then
	offers=(${(f)"$(cordon --help | sed -nE 's/^  ([a-z]+) +/\1:/p')"})
	_describe command offers
elif ((dashes < CURRENT)); then
	[[ $words[2] == claude ]] && words[dashes--]=claude
	[[ $words[2] == agent ]] && words[dashes--]=$words[3]
	shift $dashes words
	((CURRENT -= dashes))
	_normal
elif [[ $PREFIX == -* ]]; then
	offers=(${(f)"$(cordon $words[2] --help 2>/dev/null | sed -nE 's/^ +(-., )?(--[a-z-]+)( [A-Z=]+)? +/\2:/p')"})
	_describe option offers
else
	case $words[CURRENT-1] in
	-p | --profile | check | diff)
		offers=({~/.config/cordon/profiles,/etc/cordon/profiles,@DATADIR@/cordon}/*.json(N:t:r))
		compadd -- ${offers:#*.schema}
		_files -g '*.json'
		;;
	--cell | --join | kill | review | changes | undo | grant | revoke | env | freeze | thaw | release | renew)
		compadd -- ${(f)"$(cordon ps 2>/dev/null | awk 'NR > 1 { print $1; if ($2 != "-") print $2 }')"}
		;;
	--allow | --ask | --review | --deny | --lift)
		if compset -P '*='; then
			_files
		else
			compadd -S = list read load exec write delete own connect listen commands requests pushes graphql tools models images env capabilities namespaces
		fi
		;;
	--limit) compadd -S = timeout processes memory cpus tool_calls tool_timeout spend_usd spend_period ;;
	--audit) compadd denials all strict ;;
	--format) compadd text json ocsf ;;
	agent) compadd -- {~/.config,/etc,@DATADIR@}/cordon/agents/*.json(N:t:r) ;;
	import) compadd srt claude ;;
	*) _files ;;
	esac
fi
