// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/privilege.h"
#include "base/spawn.h"
#include "cli/common/cli.h"
#include "cli/common/survey.h"
#include "cli/doctor/host.h"
#include "proto/review.h"

#define HELPER_PATIENCE_MS 10000
#define MAX_PARTS	   30 /* of what is amiss with the bindings */

/* Once it has let one request wait in vain, the other checks do not wait as well. */
static struct status daemon_status;
static int daemon_error;

static const char *const family_names[FAMILIES] = { "Debian", "Ubuntu", "Fedora" };

static const char *const build_the_module[FAMILIES] = {
	"apt install cordon-dkms linux-headers-$(uname -r)",
	"apt install linux-headers-$(uname -r) linux-tools-$(uname -r) dwarves, then make install-module",
	"dnf install kernel-devel bpftool dwarves, then make install-module",
};
static const char *const enrol_a_key[FAMILIES] = {
	"mokutil --import /var/lib/dkms/mok.pub",
	"mokutil --import /var/lib/shim-signed/mok/MOK.der",
	"sign it with the kernel's scripts/sign-file, then mokutil --import the key",
};

static struct diagnosis check_daemon(struct client *client)
{
	__free char *error = NULL;

	daemon_error = client_status(client, &daemon_status, &error);
	if (daemon_error == -ETIMEDOUT)
		return (struct diagnosis){ BROKEN, take(error), "systemctl restart cordond" };
	if (daemon_error) {
		return (struct diagnosis){
			BROKEN, copy_string("cordond does not answer"),
			"systemctl enable --now cordond, or with no systemd run cordond as root; journalctl -u cordond says why it stopped"
		};
	}
	if (*daemon_status.problem)
		return (struct diagnosis){
			BROKEN, copy_string(daemon_status.problem),
			"correct the file, then run cordon reload; a lack of room or of an address mends by itself"
		};
	return (struct diagnosis){ HEALTHY,
				   format("cordond has %ju cells and has compiled %ju times",
					  daemon_status.slots_used, daemon_status.compilations) };
}

static void add_part(byte_vec *detail, size_t *count, const char *text)
{
	if (++*count <= MAX_PARTS)
		bytes_printf(detail, "%s%s", detail->count ? "; " : "", text);
}

static struct diagnosis judge_survey(const struct survey *survey)
{
	bool is_broken = survey->strays.count, locks_out = false;
	size_t count = 0, in_force = 0;
	byte_vec detail = {};

	vec_for_each(finding, &survey->findings) {
		__free char *text = finding_text(finding);

		is_broken |= finding_is_drift(finding, survey);
		locks_out |= finding->kind == FINDING_LOCKOUT;
		add_part(&detail, &count, text);
	}
	vec_for_each(stray, &survey->strays) {
		__free char *process = stray_text(stray),
			    *text = format("%s, is not confined by it", process);

		add_part(&detail, &count, text);
	}
	if (survey->revert_in)
		add_part(&detail, &count, "the last reload has yet to be confirmed");
	if (count > MAX_PARTS)
		bytes_printf(&detail, "; and %zu more, which cordon bindings lists",
			     count - MAX_PARTS);
	if (count)
		return (struct diagnosis){
			is_broken ? BROKEN : AILING, detail.items,
			!is_broken ?
				NULL :
			locks_out ?
				"take the administrator out of the binding's reach, then run cordon reload" :
				"see what would change with cordon reload --dry-run, then run cordon reload"
		};
	vec_for_each(binding, &survey->bindings)
		in_force += !binding->is_removed;
	return (struct diagnosis){
		HEALTHY,
		in_force ?
			format("%zu in force as their files have them, and all that they match is confined",
			       in_force) :
			copy_string("none is in force")
	};
}

static struct diagnosis check_bindings(struct client *client)
{
	__free char *error = NULL;
	union reply reply;
	int ret;

	if (daemon_error)
		return (struct diagnosis){ AILING, copy_string("unknown without the daemon") };
	ret = client_call(client, &(struct request){ REQUEST_BINDINGS }, &reply, &error);
	if (ret == -EPERM && daemon_status.drifts)
		return (struct diagnosis){ BROKEN,
					   copy_string("those in force differ from their files"),
					   "cordon doctor says more as root" };
	if (ret == -EPERM)
		return (struct diagnosis){
			HEALTHY, copy_string("cordond has seen no drift from their files")
		};
	return ret ? (struct diagnosis){ BROKEN, take(error) } : judge_survey(&reply.survey);
}

static struct diagnosis check_module(struct client *client)
{
	struct diagnosis diagnosis = { AILING };

	if (daemon_error)
		return (struct diagnosis){ AILING, copy_string("unknown without the daemon") };
	if (!*daemon_status.why_no_module)
		return (struct diagnosis){ HEALTHY, copy_string("cordon.ko walks paths natively") };
	diagnosis.detail = format(
		"%s, so BPF walks paths: as strict, a little slower, and \"ask\" cannot wait",
		daemon_status.why_no_module);
	if (strstr(daemon_status.why_no_module, "is not signed")) {
		diagnosis.fix = "enrol the key that signs it, and reboot";
		diagnosis.commands = enrol_a_key;
	} else if (!strstr(daemon_status.why_no_module, "--no-module")) {
		diagnosis.fix = "build it, and restart cordond";
		diagnosis.commands = build_the_module;
	}
	return diagnosis;
}

static struct diagnosis check_trail(struct client *client)
{
	if (daemon_error)
		return (struct diagnosis){ AILING, copy_string("unknown without the daemon") };
	if (*daemon_status.trail_problem)
		return (struct diagnosis){
			AILING, copy_string(daemon_status.trail_problem),
			"make room there; until then strict cells are denied everything"
		};
	if (*daemon_status.sync_problem)
		return (struct diagnosis){ AILING, copy_string(daemon_status.sync_problem),
					   "see to that disk, or put the key back" };
	return (struct diagnosis){ HEALTHY, copy_string("events are stored in " LOG_DIR) };
}

static int ping_helpers(struct client *client, helper_vec *helpers)
{
	union reply reply;
	int ret = client_call(client, &(struct request){ REQUEST_HELPERS }, &reply, &ignored_error);

	*helpers = ret ? (helper_vec){} : reply.helpers;
	return ret;
}

/* The names of those in @now that have, or have not, answered since @before. */
static char *list_helpers(const helper_vec *before, const helper_vec *now, bool answered)
{
	byte_vec names = {};

	vec_for_each(helper, now) {
		uint64_t earlier = 0;

		vec_for_each(old, before)
			earlier = strcmp(old->name, helper->name) ? earlier : old->answers;
		if ((helper->answers != earlier) == answered)
			bytes_printf(&names, "%s%s", names.count ? ", " : "", helper->name);
	}
	return names.items;
}

/* It is started for each job, so it is given one: to list the changes to a file that has none. */
static bool reviewer_works(struct client *client)
{
	struct review_task task = { REVIEW_LIST, "/dev/null" };

	return client_call(client,
			   &(struct request){ REQUEST_REVIEW, .review = { getuid(), task } }, NULL,
			   &ignored_error) != -EIO;
}

static struct diagnosis check_helpers(struct client *client)
{
	uint64_t deadline = now_ms() + HELPER_PATIENCE_MS;
	helper_vec before = {}, now = {};
	__free char *silent = NULL, *working = NULL;
	int ret = ping_helpers(client, &before);

	for (unsigned int pause = 2; !ret; pause += pause < 200 ? pause : 0) {
		usleep(pause * 1000);
		ret = ping_helpers(client, &now);
		free(silent);
		silent = list_helpers(&before, &now, false);
		if (!silent || now_ms() > deadline)
			break;
	}
	if (ret)
		return (struct diagnosis){ AILING, copy_string("unknown without the daemon") };
	if (silent)
		return (struct diagnosis){
			BROKEN, format("no answer from: %s", silent),
			"journalctl -u cordond says why one keeps ending; kill one that is stuck, and cordond starts it again"
		};
	if (!reviewer_works(client))
		return (struct diagnosis){
			AILING,
			copy_string("cordon-review fails, so files under review cannot change"),
			"journalctl -u cordond says why"
		};
	working = list_helpers(&before, &now, true);
	return (struct diagnosis){ HEALTHY, format("all answer: %s", working) };
}

/* In a child, which the cell then keeps. Exits 0 if what worked before entering fails after. */
static int try_denial(void *context)
{
	/* Quiet, or each health check would raise an alarm. */
	static const char *profile = "{\"quiet\": {\"read\": [\"/etc/passwd\"]}}";
	struct launch_plan plan = { .options = { .profiles = { &profile, 1, 1 },
						 .workspace = "/" } };
	__cleanup(launch_release) struct launch launch = {};
	__close int before = open("/etc/passwd", O_RDONLY), after = -1;

	plan.keep = true;
	if (before < 0 || launch_create(&launch, &plan, &ignored_error) ||
	    launch_enter(&launch, &ignored_error))
		return EXIT_FAILURE;
	after = open("/etc/passwd", O_RDONLY);
	return after >= 0 || errno != EACCES;
}

static struct diagnosis check_denial(struct client *client)
{
	if (daemon_error == -ETIMEDOUT || spawn_wait(spawn_function(try_denial, NULL)))
		return (struct diagnosis){
			BROKEN, copy_string("no denial could be shown"),
			"see to what fails above; cordon run -- true says more"
		};
	return (struct diagnosis){
		HEALTHY, copy_string("a cell with an empty profile was refused /etc/passwd")
	};
}

static void print_diagnosis(const char *name, const struct diagnosis *diagnosis, bool json)
{
	static const char *const words[] = { "ok", "warn", "fail" };
	json_object *result;

	if (!json) {
		print_line(stdout, "%-5s %-7s %s", words[diagnosis->health], name,
			   diagnosis->detail);
		if (diagnosis->fix)
			print_line(stdout, "%14sfix: %s", "", diagnosis->fix);
		for (int family = 0; diagnosis->commands && family < FAMILIES; family++)
			print_line(stdout, "%16s%s: %s", "", family_names[family],
				   diagnosis->commands[family]);
		return;
	}
	result = json_object_new_object();
	json_add_text(result, "check", name);
	json_add_text(result, "status", words[diagnosis->health]);
	json_add_text(result, "detail", diagnosis->detail);
	json_add_text(result, "fix", diagnosis->fix);
	if (diagnosis->commands) {
		json_object *commands = json_object_new_object();

		for (int family = 0; family < FAMILIES; family++)
			json_add_text(commands, family_names[family], diagnosis->commands[family]);
		json_object_object_add(result, "commands", commands);
	}
	json_print(result);
}

static int doctor(struct arguments *arguments)
{
	static const struct {
		const char *name;
		struct diagnosis (*run)(struct client *client);
	} checks[] = {
		{ "kernel", check_kernel },    { "btf", check_btf },
		{ "lsm", check_lsm },	       { "daemon", check_daemon },
		{ "binding", check_bindings }, { "module", check_module },
		{ "trail", check_trail },      { "helpers", check_helpers },
		{ "denial", check_denial },
	};
	__cleanup(client_release) struct client client = {};
	bool broken = false;

	if (arguments->fix && arguments->json)
		return usage_error(&doctor_command, "--fix asks a question, so it takes no --json");
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct diagnosis diagnosis = checks[i].run(&client);

		diagnosis.fix = diagnosis.own_fix ?: diagnosis.fix;
		print_diagnosis(checks[i].name, &diagnosis, arguments->json);
		broken |= diagnosis.health == BROKEN;
		free(diagnosis.detail);
		free(diagnosis.own_fix);
	}
	fflush(stdout);
	return broken && arguments->fix ? fix_lsm() : broken;
}

const struct command doctor_command = {
	.name = "doctor",
	.synopsis = "[--fix | --json]",
	.summary = "Check this host, prove one real denial, and say how to fix what is missing",
	.details = "Exits 1 if a check fails, and 0 if there are at most warnings.\n",
	.example = "cordon doctor",
	.takes = TAKES_FIX | TAKES_JSON,
	.run = doctor,
};
