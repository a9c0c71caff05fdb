// SPDX-License-Identifier: GPL-2.0
/* The client's side of the connection, which has one request. */
#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "services/broker/broker.h"

#define MAX_BODY_SIZE (1 << 20)

static int read_more(struct exchange *exchange)
{
	char bytes[MAX_INSPECTED];
	ssize_t size = read(BROKER_CLIENT_FD, bytes, sizeof(bytes));

	if (size <= 0)
		return fail(&exchange->error, EINVAL, "the request is cut short");
	bytes_append(&exchange->input, bytes, size);
	return 0;
}

int client_read_head(struct exchange *exchange)
{
	struct finding finding = {};
	char *line;

	while (!finding.size) {
		int ret = read_more(exchange);

		if (ret)
			return ret;
		http_read_head(&exchange->framing, wire_from(&exchange->input), &finding,
			       &exchange->head);
		if (finding.fault || (finding.size ?: exchange->input.count) > MAX_INSPECTED)
			return fail(&exchange->error, EINVAL,
				    "the request's head is malformed or too large");
	}
	bytes_consume(&exchange->input, finding.size);
	line = exchange->head.first_line;
	exchange->method = strsep(&line, " ");
	return api_target_parse(strsep(&line, " "), &exchange->target, &exchange->error);
}

ssize_t client_read_body(struct exchange *exchange, byte_vec *out)
{
	while (exchange->framing.phase != PHASE_NEXT) {
		bool is_data = exchange->framing.phase == PHASE_BODY ||
			       exchange->framing.phase == PHASE_CHUNK;
		struct finding finding = {};

		if (exchange->input.count)
			inspect(&exchange->framing, wire_from(&exchange->input), &finding);
		if (finding.fault)
			return fail(&exchange->error, EINVAL, "the request's body is malformed");
		if (!finding.size && read_more(exchange))
			return -EINVAL;
		if (is_data)
			bytes_append(out, exchange->input.items, finding.size);
		bytes_consume(&exchange->input, finding.size);
		if (is_data && finding.size)
			return (ssize_t)finding.size;
	}
	return 0;
}

int client_read_json(struct exchange *exchange, json_object **json)
{
	__free byte_vec text = {};
	const char *why;
	ssize_t size;

	while ((size = client_read_body(exchange, &text)) > 0) {
		if (text.count > MAX_BODY_SIZE)
			return fail(&exchange->error, EINVAL, "a request's body may be %d MiB",
				    MAX_BODY_SIZE >> 20);
	}
	if (!size && text.count && json_parse_strictly(wire_from(&text), json, &why))
		return fail(&exchange->error, EINVAL, "cannot read the request's body: %s", why);
	return (int)size;
}

void client_answer(int status, const char *text)
{
	__free char *reply = format(
		"HTTP/1.1 %d Cordon\r\nContent-Type: application/json\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s",
		status, strlen(text), text);

	write_all(BROKER_CLIENT_FD, reply, strlen(reply));
}

void client_fail(int ret, const char *error)
{
	__json json_object *body = json_build("message", json_from_text(error));

	client_answer(ret == -EINVAL		      ? 400 :
		      ret == -EPERM || ret == -EACCES ? 403 :
		      ret == -ENOENT		      ? 404 :
							500,
		      json_line(body));
}
