// SPDX-License-Identifier: GPL-2.0
/* Prometheus's text format, over HTTP. No figure names a user or a file. */
#include "proto/metrics.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "audit/describe.h"
#include "audit/line.h"
#include "base/text.h"
#include "policy/rules/budget.h"
#include "services/services.h"

#define MAX_HEADERS	 8192
#define PATIENCE_SECONDS 10

static void introduce(struct evbuffer *out, const char *name, const char *help)
{
	evbuffer_add_printf(out, "# HELP cordon_%s %s\n# TYPE cordon_%s %s\n", name, help, name,
			    strstr(name, "_total") ? "counter" : "gauge");
}

static void add_figure(struct evbuffer *out, const char *name, uint64_t value, const char *help)
{
	introduce(out, name, help);
	evbuffer_add_printf(out, "cordon_%s %" PRIu64 "\n", name, value);
}

static void add_usage_figure(struct evbuffer *out, const char *name, const struct usage_row *row,
			     const char *more_labels, const char *value)
{
	static const char *const keys[USAGE_LABELS] = { "provider", "model", "binding" };

	evbuffer_add_printf(out, "cordon_%s{", name);
	for (int i = 0; i < USAGE_LABELS; i++) {
		__free char *printable = text_printable(row->labels[i]);
		__free char *doubled = text_replace(printable, "\\", "\\\\");
		__free char *escaped = text_replace(doubled, "\"", "\\\"");

		evbuffer_add_printf(out, "%s%s=\"%s\"", i ? "," : "", keys[i], escaped);
	}
	evbuffer_add_printf(out, "%s} %s\n", more_labels, value);
}

static void add_usage_count(struct evbuffer *out, const char *name, const struct usage_row *row,
			    const char *more_labels, uint64_t count)
{
	__free char *value = format("%" PRIu64, count);

	add_usage_figure(out, name, row, more_labels, value);
}

static void add_usage(struct evbuffer *out, const struct metrics *now)
{
	static const char *const kinds[TOKEN_KINDS] = { ",kind=\"input\"", ",kind=\"output\"",
							",kind=\"cache_read\"",
							",kind=\"cache_write\"" };
	const struct usage_row *row,
		*end = now->usage + __atomic_load_n(&now->usage_count, __ATOMIC_ACQUIRE);

	introduce(out, "model_calls_total", "Calls to models that were let through.");
	for (row = now->usage; row < end; row++)
		add_usage_count(out, "model_calls_total", row, "", row->calls);
	introduce(out, "model_refusals_total", "Calls to models that Cordon refused.");
	for (row = now->usage; row < end; row++)
		add_usage_count(out, "model_refusals_total", row, "", row->refusals);
	introduce(out, "model_tokens_total", "Tokens that the providers reported.");
	for (row = now->usage; row < end; row++) {
		for (int kind = 0; kind < TOKEN_KINDS; kind++)
			add_usage_count(out, "model_tokens_total", row, kinds[kind],
					row->tokens[kind]);
	}
	introduce(out, "model_cost_usd_total", "What the calls cost.");
	for (row = now->usage; row < end; row++) {
		__free char *dollars = limit_text(LIMIT_SPEND, row->cost);

		add_usage_figure(out, "model_cost_usd_total", row, "", dollars);
	}
}

static void on_scrape(struct evhttp_request *request, void *shared)
{
	struct evbuffer *out = evhttp_request_get_output_buffer(request);
	const struct metrics *now = shared;

	add_figure(out, "cells", now->cells, "Cells that exist.");
	add_figure(out, "cells_started_total", now->cells_started, "Cells that were started.");
	add_figure(out, "compilations_total", now->compilations,
		   "Rule lists that had to be compiled.");
	add_figure(out, "questions", now->questions, "Questions that wait for an answer.");
	add_figure(out, "questions_total", now->questions_raised, "Questions that were raised.");
	add_figure(out, "bad_tokens_total", now->bad_tokens,
		   "Calls to endpoints with no valid token.");
	add_figure(out, "binding_drifts", now->drifts,
		   "Ways in which the bindings in force differ from their files.");
	add_figure(out, "trail_stalled", now->trail_stalled,
		   "1 while the trail cannot be written.");
	add_figure(out, "events_lost_total", now->lost, "Events that were counted and not stored.");
	introduce(out, "events_total", "Events from the kernel that were stored.");
	for (enum cordon_op op = 0; op < CORDON_OPS; op++) {
		/* What no rule grants is never recorded as allowed, but for a process's own life.
		 */
		for (int verdict =
			     !op_has_right(op) && op != CORDON_OP_FORK && op != CORDON_OP_EXIT;
		     op != CORDON_OP_EMPTY && verdict < CORDON_VERDICTS; verdict++)
			evbuffer_add_printf(
				out, "cordon_events_total{op=\"%s\",verdict=\"%s\"} %" PRIu64 "\n",
				describe_op(op), verdict_names[verdict], now->events[op][verdict]);
	}
	add_usage(out, now);
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
			  "text/plain; version=0.0.4; charset=utf-8");
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

int serve_metrics(char **error)
{
	void *shared =
		mmap(NULL, sizeof(struct metrics), PROT_READ, MAP_SHARED, SERVICE_FIRST_FD + 1, 0);
	struct event_base *events = must(event_base_new());
	struct evhttp *server = must(evhttp_new(events));

	if (shared == MAP_FAILED || close(SERVICE_FIRST_FD + 1) ||
	    evhttp_accept_socket(server, SERVICE_FIRST_FD))
		return fail(error, errno, "cannot start: %m");
	evhttp_set_allowed_methods(server, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(server, MAX_HEADERS);
	evhttp_set_max_body_size(server, 0);
	evhttp_set_timeout(server, PATIENCE_SECONDS);
	evhttp_set_cb(server, "/metrics", on_scrape, shared);
	event_add(must(event_new(events, SERVICE_PING_FD, EV_READ | EV_PERSIST, service_answer_ping,
				 NULL)),
		  NULL);
	event_base_dispatch(events);
	return fail(error, EIO, "the event loop has stopped");
}
