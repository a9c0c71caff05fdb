// SPDX-License-Identifier: GPL-2.0
/* Prometheus's text format, over HTTP. No figure names a user, a cell or a file. */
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

static void on_scrape(struct evhttp_request *request, void *shared)
{
	struct evbuffer *out = evhttp_request_get_output_buffer(request);
	const struct metrics now = *(const struct metrics *)shared;

	add_figure(out, "cells", now.cells, "Cells that exist.");
	add_figure(out, "cells_started_total", now.cells_started, "Cells that were started.");
	add_figure(out, "compilations_total", now.compilations,
		   "Rule lists that had to be compiled.");
	add_figure(out, "questions", now.questions, "Questions that wait for an answer.");
	add_figure(out, "trail_stalled", now.trail_stalled, "1 while the trail cannot be written.");
	add_figure(out, "events_lost_total", now.lost, "Events that were counted and not stored.");
	introduce(out, "events_total", "Events from the kernel that were stored.");
	for (enum cordon_op op = 0; op < CORDON_OPS; op++) {
		/* What no rule grants is never recorded as allowed. */
		for (int verdict = !op_has_right(op);
		     op != CORDON_OP_EMPTY && verdict < CORDON_VERDICTS; verdict++)
			evbuffer_add_printf(
				out, "cordon_events_total{op=\"%s\",verdict=\"%s\"} %" PRIu64 "\n",
				describe_op(op), verdict_names[verdict], now.events[op][verdict]);
	}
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
