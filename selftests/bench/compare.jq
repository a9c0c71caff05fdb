# SPDX-License-Identifier: GPL-2.0
# Names each target that is more than a tenth worse in $new than in $old, which are both Markdown.

# A row that begins with "the same" is known by the last one that does not.
def figures:
	[splits("\n") / " | " | select(length == 4) | {name: .[0][2:], value: (.[1] | tonumber?)}]
	| reduce .[] as {$name, $value} ({};
		if $name | test("^the same|likewise$") then .figures["\(.last): \($name)"] = $value
		else .last = $name | .figures[$name] = $value end)
	| .figures // {};

($old | figures) as $before
| [$new | figures | to_entries[] | select(.value > ($before[.key] // 0 | . + fabs / 10))
	| "  \(.key): \($before[.key] // "no figure") in the manual, \(.value) now"]
| "", if . == [] then "No row is more than a tenth worse than in the manual." else "More than a tenth worse:", .[] end
