// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "audit/store.h"
#include "audit/verify.h"
#include "base/paths.h"
#include "base/privilege.h"
#include "cli/common/cli.h"
#include "cli/trail/export.h"
#include "cli/trail/totals.h"
#include "cli/trail/tree.h"

static void print_fault(const struct fault *fault, bool json)
{
	json_object *result;

	if (!json && fault->line)
		print_line(stdout, "%s:%" PRIu64 ": %s", fault->file, fault->line, fault->what);
	else if (!json)
		print_line(stdout, "%s: %s", fault->file, fault->what);
	if (!json)
		return;
	result = json_object_new_object();
	json_add_bool(result, "ok", false);
	json_add_text(result, "file", fault->file);
	json_object_object_add(result, "line",
			       fault->line ? json_object_new_uint64(fault->line) : NULL);
	json_add_number(result, "seq", fault->seq);
	json_add_text(result, "error", fault->what);
	json_print(result);
}

static void print_soundness(const struct verification *trail, bool is_signed, bool json)
{
	json_object *result;

	if (trail->unfinished)
		complain(0, "the last line is not finished yet, and was left out");
	if (!json) {
		print_line(stdout,
			   "%" PRIu64 " events are intact, up to event %" PRIu64 " with chain %s",
			   trail->events, trail->last.seq, trail->last.link.hex);
		if (is_signed)
			print_line(stdout, "a signature covers them up to event %" PRIu64,
				   trail->signed_to);
		return;
	}
	result = json_object_new_object();
	json_add_bool(result, "ok", true);
	json_add_number(result, "events", trail->events);
	json_add_number(result, "first", trail->first);
	json_add_number(result, "last", trail->last.seq);
	json_add_text(result, "chain", trail->last.link.hex);
	if (is_signed)
		json_add_number(result, "signed", trail->signed_to);
	json_print(result);
}

static int verify(const struct arguments *arguments)
{
	__cleanup(verification_release) struct verification trail = {};
	const char *directory = arguments->directory ?: LOG_DIR;
	__free char *error = NULL;

	if (arguments->cell || arguments->denied || arguments->since || arguments->until ||
	    arguments->user || arguments->ops.count || arguments->summary || arguments->follow ||
	    arguments->tree || arguments->format)
		return usage_error(&audit_command,
				   "verify checks the whole trail, and takes no filter");
	if (arguments->checkpoint && !arguments->key)
		return usage_error(&audit_command,
				   "--checkpoint needs the host's public key in --key");
	if (!arguments->directory && access(LOG_DIR, R_OK) && errno == EACCES)
		return complain(EXIT_FAILURE, "only root can verify this host's trail; use sudo");
	if (arguments->key ? trail_verify_signed(directory, arguments->key, arguments->checkpoint,
						 &trail, &error) :
			     trail_verify(directory, &trail, &error))
		return complain(EXIT_FAILURE, error);
	vec_for_each(fault, &trail.faults)
		print_fault(fault, arguments->json);
	if (trail.fault_count > trail.faults.count)
		print_line(stderr, "cordon: and %" PRIu64 " more faults",
			   trail.fault_count - trail.faults.count);
	if (trail.fault_count && arguments->checkpoint && !arguments->json)
		complain(
			0,
			"events are also missing if the trail was copied before the collector's file, or was rotated between the two");
	if (!trail.fault_count)
		print_soundness(&trail, arguments->key, arguments->json);
	return trail.fault_count > 0;
}

/* In doubt it has, and reading says what is wrong. */
static bool has_trail(const char *directory)
{
	__free char *live = store_path(directory, 0);
	__free number_vec rotated = {};

	return !access(live, F_OK) || errno != ENOENT || store_list(directory, &rotated) ||
	       rotated.count;
}

/* Returns 0 once @feed has had all that there is, or else the exit status. */
static int query(const struct arguments *arguments, struct feed *feed)
{
	__free char *error = NULL;

	feed->directory = arguments->directory;
	if (filter_read(arguments, &feed->filter, &error))
		return usage_error(&audit_command, "%s", error);
	if (feed->directory && !has_trail(feed->directory))
		set_error(&error, "%s has no trail", feed->directory);
	if (error || feed_read(feed, &error))
		return complain(EXIT_FAILURE, error);
	fflush(stdout);
	if (arguments->cell && confinement() <= 0 && !feed_knows_cell(feed))
		set_error(&error, "the trail has nothing of a cell \"%s\" that you may see",
			  arguments->cell);
	else if (feed->filter.user_name && !feed->filter.has_uid && !feed->filter.has_seen_user)
		set_error(&error, "neither /etc/passwd nor these events have a user \"%s\"",
			  arguments->user);
	return error ? complain(!arguments->follow, error) : 0;
}

static int conclude(const struct feed *feed)
{
	if (feed->damaged)
		print_line(stderr,
			   "cordon: %" PRIu64 " damaged %s left out; see \"cordon audit verify\"",
			   feed->damaged, feed->damaged == 1 ? "line was" : "lines were");
	return feed->damaged > 0;
}

static int show_events(const struct arguments *arguments, const char *form)
{
	__cleanup(feed_release) struct feed feed = { .on_line = strcmp(form, "ocsf") ? feed_print :
										       export_line,
						     .json = !strcmp(form, "json") };
	int status = query(arguments, &feed);

	if (status)
		return status;
	status = conclude(&feed);
	while (arguments->follow && !ferror(stdout)) {
		usleep(FEED_INTERVAL_MS * 1000);
		feed_follow(&feed);
	}
	return status;
}

static int show_summary(const struct arguments *arguments, bool json)
{
	__cleanup(totals_release) struct totals totals = { { .on_line = totals_add } };
	int status = query(arguments, &totals.feed);

	if (!status)
		totals_print(&totals, json);
	return status ?: conclude(&totals.feed);
}

static int show_tree(const struct arguments *arguments)
{
	__cleanup(process_tree_release) struct process_tree tree = { { .on_line =
									       process_tree_add } };
	int status = query(arguments, &tree.feed);

	process_tree_print(&tree);
	if (!status && !tree.processes.count)
		puts("No process matches.");
	return status ?: conclude(&tree.feed);
}

static int audit(struct arguments *arguments)
{
	const char *form = arguments->format ?: arguments->json ? "json" : "text";

	if (arguments->count && strcmp(arguments->operands[0], "verify"))
		return usage_error(&audit_command,
				   "unexpected argument \"%s\"; a cell goes after --cell",
				   arguments->operands[0]);
	if (arguments->count)
		return verify(arguments);
	if (arguments->key || arguments->checkpoint)
		return usage_error(&audit_command, "--key and --checkpoint are for \"verify\"");
	if (!ONE_OF(form, "text", "json", "ocsf"))
		return usage_error(&audit_command,
				   "the formats are text, json and ocsf, and not \"%s\"", form);
	if (arguments->follow && (arguments->summary || arguments->tree || arguments->until))
		return usage_error(&audit_command,
				   "-f never ends, so it takes no --summary, --tree or --until");
	if (arguments->tree && (arguments->summary || strcmp(form, "text")))
		return usage_error(
			&audit_command,
			"--tree is text; in JSON, events have \"process\" and \"parent\"");
	if (arguments->tree && arguments->ops.count)
		return usage_error(&audit_command,
				   "--tree shows processes and their denials, so it takes no --op");
	if (arguments->summary && !strcmp(form, "ocsf"))
		return usage_error(&audit_command, "OCSF has events, and no summary");
	if (arguments->summary)
		return show_summary(arguments, !strcmp(form, "json"));
	return arguments->tree ? show_tree(arguments) : show_events(arguments, form);
}

const struct command audit_command = {
	.name = "audit",
	.synopsis =
		"[OPTION]... | verify [--directory DIR] [--key FILE [--checkpoint FILE]] [--json]",
	.summary = "Read the trail of what cells did and were denied, or check it",
	.details =
		"You see your own cells, ended ones too, and root sees all. A cell sees its own denials.\n"
		"--cell includes the cells within it, and all of a binding's. \"verify\" is for root,\n"
		"and exits 1 if a line was changed, removed or moved.\n",
	.example = "cordon audit --denied --since 10m",
	.takes = TAKES_CELL | TAKES_DENIED | TAKES_TRAIL | TAKES_QUERY | TAKES_JSON,
	.max_operands = 1,
	.run = audit,
};
