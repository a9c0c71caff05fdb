# SPDX-License-Identifier: GPL-2.0
# From {MEASURE: {SUBJECT: figure}} to an SVG: a panel of bars for each measure, each on its own scale.
. as $all
| {cordon: "Cordon", landlock: "Landlock", apparmor: "AppArmor", bubblewrap: "bubblewrap", auditd: "auditd"} as $names
| def short: if . >= 1e6 then "\(. / 1e5 | round / 10) M" elif . >= 1e4 then "\(. / 1e3 | round) k" else tostring end;
def panel($measure; $title; $x; $y):
	[$names | to_entries[] | select($all[$measure][.key]) | {name: .value, added: ($all[$measure][.key] - $all[$measure].unconfined)}]
	| (map(.added) + [1] | max) as $most
	| "<text x='\($x)' y='\($y)' font-weight='bold'>\($title)</text>",
	(to_entries[] | ($y + 10 + 22 * .key) as $top | .value | ([.added, 0] | max / $most * 190 | round) as $width
		| "<text x='\($x)' y='\($top + 13)'>\(.name)</text>"
		+ "<rect x='\($x + 90)' y='\($top)' width='\($width)' height='16' fill='\(if .name == "Cordon" then "#0969da" else "#afb8c1" end)'/>"
		+ "<text x='\($x + 96 + $width)' y='\($top + 13)'>\(.added | short)</text>");

"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 760 370' font-family='sans-serif' font-size='13'>",
"<rect width='760' height='370' fill='white'/><text x='20' y='24'>What each adds, in \($all.unit); fewer is better</text>",
([["open-3", "Open and close, depth 3"], ["open-12", "Open and close, depth 12"],
	["cold-7", "Depth 7, just after a rename"], ["grep", "grep -r, 10,000 files"], ["start", "Starting true"], ["event", "A stored audit event"]]
	| to_entries[] | panel(.value[0]; .value[1]; 20 + 370 * (.key % 2); 56 + 104 * (.key / 2 | floor))),
"</svg>"
