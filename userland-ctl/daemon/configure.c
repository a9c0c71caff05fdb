// SPDX-License-Identifier: GPL-2.0
#include "daemon/configure.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "audit/store.h"
#include "base/files.h"
#include "base/paths.h"
#include "daemon/audit/trail.h"
#include "daemon/bindings/accounts.h"
#include "daemon/bindings/bindings.h"
#include "daemon/bindings/drift.h"
#include "daemon/control/waiters.h"
#include "daemon/core/metrics.h"
#include "daemon/kernel/drivers.h"
#include "daemon/kernel/kernel.h"
#include "daemon/supervisor/services.h"

static struct service journal = { "journal" }, exporter = { "metrics", { -1, -1 }, 2 };
static char *problem;
static byte_vec unpublished;

byte_vec confirmed_settings;

const char *configure_problem(void)
{
	if (*bindings_problem())
		return bindings_problem();
	return problem ?: endpoints_problem();
}

static void note_problem(const char *message)
{
	log_line("%s", message);
	set_error(&problem, "%s", message);
}

static int listen_for_scrapes(const union address *address, int *listener, char **error)
{
	/* The one that it replaces may have the same port, and stays until the reload is sure. */
	int fd = service_listen(address, true);

	if (fd < 0)
		return fail_on(error, fd, CONFIG_DIR "/" CONFIG_FILE ": cannot listen for metrics");
	*listener = fd;
	return 0;
}

static void replace_listener(int listener)
{
	service_stop(&exporter);
	close_descriptor(&exporter.fds[0]);
	exporter.fds[0] = listener;
	if (listener >= 0)
		service_start(&exporter);
}

/* The journal gets what comes from now on, and after a restart what it has missed. */
static int place_journal_cursor(char **error)
{
	struct cursor cursor = CURSOR_AT_END;
	__free byte_vec none = {};
	int ret;

	if (!read_file(JOURNAL_CURSOR, sizeof(cursor), &none) && none.count == sizeof(cursor))
		return 0;
	trail_flush();
	ret = store_read(LOG_DIR, &cursor, &none, error);
	if (ret < 0)
		return ret;
	return fail_on(error, replace_file(JOURNAL_CURSOR, &cursor, sizeof(cursor)),
		       "cannot write " JOURNAL_CURSOR);
}

static void apply_sinks(void)
{
	__free char *error = NULL;

	kernel.state->linux_audit = config.linux_audit;
	if (config.linux_audit && !kernel.module)
		note_problem(CONFIG_DIR "/" CONFIG_FILE
					": \"linux_audit\" needs cordon.ko, which is not loaded");
	if (!config.journald) {
		service_stop(&journal);
		unlink(JOURNAL_CURSOR);
	} else if (place_journal_cursor(&error)) {
		note_problem(error);
	} else {
		service_start(&journal);
	}
}

/* Until the providers can be put in force. */
static struct provider_set first_providers;
static char *providers_problem;

static void take_settings(void *context, const struct loaded *loaded, const char *failure)
{
	const char *flaw = loaded ? loaded->config_flaw : failure;
	__free char *message = NULL;

	if (loaded)
		provider_set_prepare(loaded, &first_providers, &providers_problem);
	if (loaded && !*flaw) {
		memcpy(&config, loaded->config.next, sizeof(config));
		return;
	}
	config = config_defaults;
	config_derive_sizes(&config);
	config.is_a_guess = true;
	/* The file may ask for a longer trail than the default would leave. */
	config.max_size = UINT64_MAX;
	message = format(
		"%s; the defaults hold, but none of the trail is deleted and no name is relayed",
		flaw);
	note_problem(message);
}

int configure_start(char **error)
{
	int fd = exporter.fds[1] = memfd_create("metrics", MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, sizeof(*metrics)) ||
	    (metrics = mmap(NULL, sizeof(*metrics), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) ==
		    MAP_FAILED)
		return fail(error, errno, "cannot make room for the metrics: %m");
	loader_run("settings", &(struct loader_request){}, take_settings, NULL);
	return 0;
}

void configure_sinks(void)
{
	__free char *error = NULL;
	int listener = -1;

	if (config.metrics.any.sa_family && listen_for_scrapes(&config.metrics, &listener, &error))
		note_problem(error);
	replace_listener(listener);
	if (!config.is_a_guess)
		apply_sinks();
}

void configure_providers(void)
{
	__free char *error = take(providers_problem);

	if (error) {
		set_error(&error, "%s; that provider is not served", error);
		note_problem(error);
	}
	provider_set_apply(&first_providers);
}

int configure_protection(struct wire list, char **error)
{
	int ret = update_file(PROTECTED_FILE, list.next, list.left, 0644);

	if (ret)
		return fail_on(error, ret, "cannot write " PROTECTED_FILE);
	free(unpublished.items);
	unpublished = (byte_vec){};
	return 0;
}

void configure_retry(void)
{
	if (unpublished.count)
		configure_protection(wire_from(&unpublished), &ignored_error);
	bindings_retry();
	endpoints_retry();
}

static void take_cells(void *context, const struct loaded *loaded, const char *failure)
{
	__free char *error = NULL;

	bindings_start(loaded, failure);
	accounts_follow();
	if (!loaded) {
		set_error(context, "%s", failure);
		return;
	}
	if (configure_protection(loaded->protected, &error)) {
		log_line("%s", error);
		bytes_append(&unpublished, loaded->protected.next, loaded->protected.left);
	}
	endpoints_start(loaded->endpoints);
	configure_encode(loaded, &confirmed_settings);
}

int configure_cells(char **error)
{
	__free char *failure = NULL;

	bindings_recall();
	drift_load_unattended(take_cells, &failure);
	return failure ? fail(error, EIO, "%s", failure) : 0;
}

int configuration_prepare(const struct loaded *loaded, struct configuration *next, char **error)
{
	const union address *address = &next->config.metrics;
	int ret = *loaded->config_flaw ? fail(error, EINVAL, "%s", loaded->config_flaw) : 0;

	memcpy(&next->config, loaded->config.next, sizeof(next->config));
	ret = ret ?: provider_set_prepare(loaded, &next->provider_set, error);
	ret = ret ?: endpoints_prepare(loaded->endpoints, &next->endpoints, error);
	if (ret || !address->any.sa_family ||
	    (exporter.fds[0] >= 0 && address_equals(address, &config.metrics)))
		return ret;
	return listen_for_scrapes(address, &next->metrics_listener, error);
}

void configuration_apply(struct configuration *next)
{
	config = next->config;
	free(take(problem));
	if (next->metrics_listener >= 0 || !config.metrics.any.sa_family)
		replace_listener(take_fd(next->metrics_listener));
	apply_sinks();
	waiters_configure();
	provider_set_apply(&next->provider_set);
	endpoints_apply(&next->endpoints);
	drivers_refresh();
}

void configure_encode(const struct loaded *loaded, byte_vec *out)
{
	struct loaded settings = *loaded;

	settings.bindings = (struct wire){};
	out->count = 0;
	loaded_encode(&settings, out);
}

void configure_revert(void)
{
	__cleanup(configuration_release) struct configuration next = { .metrics_listener = -1 };
	__cleanup(arena_release) struct arena lists = {};
	struct wire in = wire_from(&confirmed_settings);
	__free char *error = NULL;
	struct loaded loaded = {};

	message_decode(loaded_fields, &in, &loaded, &lists);
	if (configuration_prepare(&loaded, &next, &error))
		log_line("cannot go back to the former settings: %s", error);
	else
		configuration_apply(&next);
}

void configuration_release(struct configuration *next)
{
	close_descriptor(&next->metrics_listener);
	provider_set_release(&next->provider_set);
	endpoints_release(&next->endpoints);
}
