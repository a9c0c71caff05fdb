// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/parse/reply.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

/* The size up to and with @end, or 0. */
static size_t size_through(struct wire text, const char *end)
{
	const char *found = memmem(text.next, text.left, end, strlen(end));

	return found ? found - text.next + strlen(end) : 0;
}

static size_t take_head(struct http_reply *reply, struct wire text)
{
	size_t size = size_through(text, "\r\n\r\n");

	if (!size)
		return 0;
	head_parse(&reply->head, (struct wire){ text.next, size });
	reply->is_chunked = head_find(&reply->head, "Transfer-Encoding");
	if (!reply->has_no_body && !text_after(reply->head.first_line, "HTTP/1.1 304") &&
	    !text_after(reply->head.first_line, "HTTP/1.1 204"))
		text_to_number(head_find(&reply->head, "Content-Length") ?: "", INT64_MAX,
			       &reply->left);
	reply->stage = reply->is_chunked ? REPLY_SIZE : reply->left ? REPLY_DATA : REPLY_WHOLE;
	return size;
}

/* The last one's line is left to stand as the first line of the trailer. */
static size_t take_size(struct http_reply *reply, struct wire text)
{
	size_t size = size_through(text, "\r\n");

	if (size <= strlen("\r\n"))
		return size;
	reply->left = strtoull(text.next, NULL, 16);
	reply->stage = reply->left ? REPLY_DATA : REPLY_TRAILER;
	return reply->left ? size : 0;
}

static size_t take_data(struct http_reply *reply, struct wire text)
{
	size_t size = MIN(text.left, reply->left);

	bytes_append(&reply->data, text.next, size);
	reply->left -= size;
	if (!reply->left)
		reply->stage = reply->is_chunked ? REPLY_SIZE : REPLY_WHOLE;
	return size;
}

static size_t take_trailer(struct http_reply *reply, struct wire text)
{
	size_t size = size_through(text, "\r\n\r\n");

	if (size) {
		head_parse(&reply->trailer, (struct wire){ text.next, size });
		reply->stage = REPLY_WHOLE;
	}
	return size;
}

void reply_feed(struct http_reply *reply, byte_vec *input)
{
	static size_t (*const steps[])(struct http_reply *reply,
				       struct wire text) = { take_head, take_size, take_data,
							     take_trailer };
	struct wire text = wire_from(input);

	while (text.left && reply->stage != REPLY_WHOLE) {
		enum reply_stage stage = reply->stage;
		size_t size = steps[stage](reply, text);

		if (!size && reply->stage == stage)
			break;
		wire_bytes(&text, size);
	}
	bytes_consume(input, input->count - text.left);
}

void reply_release(struct http_reply *reply)
{
	head_release(&reply->head);
	head_release(&reply->trailer);
	free(reply->data.items);
}
