// SPDX-License-Identifier: GPL-2.0
/* A sheet as one page of HTML, with no script and nothing to fetch. */
#include <sys/param.h>

#include "base/text.h"
#include "cli/common/html.h"
#include "cli/inspect/fact_sheet.h"

#define BIT(right) (1U << RIGHT_##right)
#define ANY_RIGHT  ((1U << RIGHT_COUNT) - 1)

/* The diagram: what flows into the cell on the left, what it reaches on the right. */
#define WIDTH	       1000
#define BOX_WIDTH      340
#define CELL_WIDTH     170
#define CELL_HEIGHT    84
#define LINE_HEIGHT    18
#define GAP	       14
#define MAX_LINES      5
#define MAX_CHARACTERS 41

static const struct box {
	const char *title;
	const char *style;
	bool on_right;
	enum verb verb;
	unsigned int rights;
} boxes[] = {
	{ "Reads", "allow", false, VERB_ALLOW, BIT(LIST) | BIT(READ) },
	{ "Runs and loads", "allow", false, VERB_ALLOW, BIT(LOAD) | BIT(EXEC) },
	{ "Listens on", "allow", false, VERB_ALLOW, BIT(LISTEN) },
	{ "May not read", "deny", false, VERB_DENY, BIT(LIST) | BIT(READ) | BIT(LOAD) | BIT(EXEC) },
	{ "Tightens for good after", "ask", false, VERB_TRIGGER, ANY_RIGHT },
	{ "Narrows programs that start in", "ask", false, VERB_PROGRAM, BIT(LIST) },
	{ "Writes", "allow", true, VERB_ALLOW, BIT(WRITE) | BIT(DELETE) },
	{ "Keeps files of its own in", "allow", true, VERB_ALLOW, BIT(OWN) },
	{ "Connects to", "allow", true, VERB_ALLOW, BIT(CONNECT) | BIT(REQUESTS) },
	{ "Calls the tools and models", "allow", true, VERB_ALLOW, BIT(TOOLS) | BIT(MODELS) },
	{ "Asks a person for", "ask", true, VERB_ASK, ANY_RIGHT },
	{ "Has its changes reviewed in", "ask", true, VERB_REVIEW, ANY_RIGHT },
	{ "Is exempt from the denies on", "ask", true, VERB_LIFT, ANY_RIGHT },
	{ "May not change or reach", "deny", true, VERB_DENY,
	  BIT(WRITE) | BIT(DELETE) | BIT(CONNECT) | BIT(LISTEN) | BIT(TOOLS) | BIT(MODELS) |
		  BIT(OWN) | BIT(COMMANDS) | BIT(REQUESTS) },
	{ "Then asks a person for", "ask", true, VERB_THEN_ASK, ANY_RIGHT },
	{ "Then may not use", "deny", true, VERB_THEN_DENY, ANY_RIGHT },
};

static const char style[] =
	"table { border-collapse: collapse; width: 100%; table-layout: fixed }\n"
	"td { border-top: 1px solid var(--line); padding: 3px 8px 3px 0; vertical-align: top }\n"
	"td:first-child { width: 14% } td:nth-child(3) { width: 34% }\n"
	"svg { width: 100%; margin-top: 12px } text { fill: var(--ink) } text.faint { fill: var(--faint) }\n"
	"rect { fill: var(--tone); fill-opacity: .07; stroke: var(--tone) } .cell { --tone: var(--ink) }\n"
	".title { fill: var(--tone); font-weight: 600 } .cell text { text-anchor: middle }\n"
	"path { fill: none; stroke: var(--tone); stroke-width: 2 } .ask .link, .deny .link { stroke-dasharray: 5 5 }\n";

static bool belongs(const struct box *box, const struct rule *rule)
{
	return rule_is_written(rule) &&
	       ((rule->verb == box->verb && box->rights >> rule->right & 1) ||
		(rule->verb == VERB_OTHERWISE && box->verb == VERB_ASK));
}

static int count_rules(const struct box *box, const rule_vec *rules)
{
	int count = 0;

	vec_for_each(rule, rules)
		count += belongs(box, rule);
	return count;
}

/* 0 for one that is left out. "Connects to nothing" is worth saying, but not "asks for nothing". */
static int box_height(const struct box *box, const rule_vec *rules)
{
	int count = count_rules(box, rules);

	return count || box->verb == VERB_ALLOW ?
		       (2 + MIN(MAX(count, 1), MAX_LINES + 1)) * LINE_HEIGHT + 4 :
		       0;
}

static int column_height(bool on_right, const rule_vec *rules)
{
	int height = -GAP;

	for (const struct box *box = boxes; box < boxes + ARRAY_SIZE(boxes); box++) {
		if (box->on_right == on_right && box_height(box, rules))
			height += box_height(box, rules) + GAP;
	}
	return height;
}

/* The whole of it is in the tooltip, and in the tables. */
static void draw_text(byte_vec *out, const char *style, int x, int y, const char *text,
		      int max_characters)
{
	__free char *printable = text_printable(text), *shown = NULL;
	const char *end = printable;

	for (int characters = 0; *end && (characters < max_characters || (*end & 0xc0) == 0x80);
	     end++)
		characters += (*end & 0xc0) != 0x80;
	shown = format("%.*s%s", (int)(end - printable), printable, *end ? "…" : "");
	bytes_printf(out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", style, x, y);
	if (*end)
		html_element(out, "<title>", text, "</title>");
	html_element(out, "", shown, "</text>\n");
}

/* An arrow shows which way data goes, and a bar that it does not. */
static void draw_link(byte_vec *out, const struct box *box, int box_y, int cell_y)
{
	int from_x = box->on_right ? (WIDTH + CELL_WIDTH) / 2 : BOX_WIDTH + 1,
	    from_y = box->on_right ? cell_y : box_y;
	int to_x = box->on_right ? WIDTH - BOX_WIDTH - 5 : (WIDTH - CELL_WIDTH) / 2 - 4,
	    to_y = box->on_right ? box_y : cell_y;
	int middle = (from_x + to_x) / 2;

	bytes_printf(
		out,
		"<path class=\"link\" d=\"M%d %d C%d %d %d %d %d %d\"/><path d=\"M%d %d %s\"/>\n",
		from_x, from_y, middle, from_y, middle - 10, to_y, to_x, to_y, to_x, to_y,
		box->verb == VERB_DENY ? "m0 -8 v16" : "m-8 -6 l8 6 l-8 6");
}

/* The last profile's rules first: they are its own, and the earlier ones what all profiles have. */
static void order_rules(const struct box *box, const rule_vec *rules, rule_vec *ordered)
{
	for (size_t end = rules->count, first; end; end = first) {
		for (first = end - 1;
		     first && rules->items[first - 1].layer == rules->items[first].layer; first--)
			;
		for (size_t i = first; i < end; i++) {
			if (belongs(box, &rules->items[i]))
				vec_push(ordered, rules->items[i]);
		}
	}
}

static void draw_box(byte_vec *out, const struct box *box, const rule_vec *rules, int top)
{
	int left = box->on_right ? WIDTH - BOX_WIDTH - 1 : 1, y = top + LINE_HEIGHT + 4;
	int count = count_rules(box, rules), shown = 0;
	__free rule_vec ordered = {};

	bytes_printf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"8\"/>\n", left,
		     top, BOX_WIDTH, box_height(box, rules));
	draw_text(out, "title", left + 10, y, box->title, MAX_CHARACTERS);
	order_rules(box, rules, &ordered);
	vec_for_each(rule, &ordered) {
		__free char *pattern = rule->verb == VERB_OTHERWISE ?
					       copy_string("whatever no rule covers") :
					       fact_sheet_pattern(rule);

		if (shown == MAX_LINES && count > MAX_LINES + 1)
			break;
		draw_text(out, "item", left + 10, y + ++shown * LINE_HEIGHT, pattern,
			  MAX_CHARACTERS);
	}
	if (!count || shown < count) {
		__free char *rest =
			count ? format("and %d more", count - shown) : copy_string("nothing");

		draw_text(out, "item faint", left + 10, y + (shown + 1) * LINE_HEIGHT, rest,
			  MAX_CHARACTERS);
	}
}

static void draw_diagram(byte_vec *out, const struct boundary *boundary)
{
	const rule_vec *rules = &boundary->rules;
	int heights[2] = { column_height(false, rules), column_height(true, rules) };
	int height = MAX(heights[0], heights[1]) + 2, middle = height / 2;
	int tops[2] = { (height - heights[0]) / 2, (height - heights[1]) / 2 };

	bytes_printf(
		out,
		"<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"What the cell can reach\">\n",
		WIDTH, height);
	for (const struct box *box = boxes; box < boxes + ARRAY_SIZE(boxes); box++) {
		int size = box_height(box, rules), *top = &tops[box->on_right],
		    centre = *top + size / 2;

		if (!size)
			continue;
		bytes_printf(out, "<g class=\"%s\">\n",
			     count_rules(box, rules) ? box->style : "empty");
		draw_box(out, box, rules, *top);
		if (count_rules(box, rules))
			draw_link(out, box, centre,
				  middle + (centre - middle) * CELL_HEIGHT / height);
		bytes_append_string(out, "</g>\n");
		*top += size + GAP;
	}
	bytes_printf(
		out,
		"<g class=\"cell\"><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"14\" stroke-width=\"3\"/>\n",
		(WIDTH - CELL_WIDTH) / 2, middle - CELL_HEIGHT / 2, CELL_WIDTH, CELL_HEIGHT);
	draw_text(out, "title", WIDTH / 2, middle - 4, "The cell", MAX_CHARACTERS);
	draw_text(out, "item", WIDTH / 2, middle + 16, boundary->name, MAX_CHARACTERS / 2 - 1);
	bytes_append_string(out, "</g>\n</svg>\n");
}

static void write_rules(byte_vec *out, const rule_vec *rules, enum verb verb)
{
	bool any = false;

	for (enum right right = 0; right < RIGHT_COUNT; right++) {
		vec_for_each(rule, rules) {
			__free char *pattern = NULL, *place = NULL;

			if (rule->verb != verb || rule->right != right)
				continue;
			if (!any)
				bytes_printf(out, "<h2 class=\"%s\">%s</h2>\n<table>\n",
					     verb_names[verb], verb_names[verb]);
			any = true;
			pattern = fact_sheet_pattern(rule);
			place = origin_text(&rule->origin);
			html_element(out, "<tr><td>", right_names[right], "<td>");
			html_element(out, "<code>", pattern, "</code>");
			html_element(out, "<td>", place, rule->reason ? ": " : "");
			html_element(out, "", rule->reason ?: "", "\n");
		}
	}
	bytes_append_string(out, any ? "</table>\n" : "");
}

void fact_sheet_write_page(const struct fact_sheet *sheet, byte_vec *out)
{
	const struct boundary *boundary = &sheet->boundary;

	html_begin(out, style);
	html_element(out, "<title>Cordon: ", boundary->name, "</title>\n");
	html_element(out, "<h1>What a cell of “", boundary->name, "” can reach</h1>\n");
	html_element(out, "<div class=\"faint\">Hash <code>", sheet->hash.hex, "</code></div>\n");
	vec_for_each(warning, &sheet->warnings) {
		html_element(out, "<p class=\"warning\"><b>Warning:</b> ", warning->text, " ");
		html_element(out, "<span class=\"faint\">(", warning->rule, ")</span></p>\n");
	}
	draw_diagram(out, boundary);
	for (size_t i = 0; i < ARRAY_SIZE(shown_verbs); i++)
		write_rules(out, &boundary->rules, shown_verbs[i]);

	bytes_append_string(out, "<h2>variables, limits and settings</h2>\n<table>\n");
	vec_for_each(fact, &sheet->facts) {
		html_element(out, "<tr><td>", fact->name, "<td>");
		html_element(out, "<code>", fact->value, "</code>");
		html_element(out, "<td>", fact->group, "\n");
	}
	bytes_append_string(out, "</table>\n</html>\n");
}
