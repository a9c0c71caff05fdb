/* SPDX-License-Identifier: GPL-2.0 */
/* The HTTP headers in which a modern request repeats parts of its body. */
#ifndef CORDON_MCP_HEADERS_H
#define CORDON_MCP_HEADERS_H

#include "mcp/parse/message.h"

#define HEADER_VERSION "MCP-Protocol-Version"
#define HEADER_SESSION "Mcp-Session-Id"

struct header {
	const char *name;
	const char *value; /* not yet encoded */
};

struct headers {
	VEC(struct header) list;
	struct arena arena;
};

/* Those that @request must have. @schema is of the tool that it calls, or NULL. */
void headers_derive(const struct message *request, json_object *schema, struct headers *headers);
void headers_release(struct headers *headers);

char *header_encode(const char *value);
/* Whether @sent, which may be NULL, is a spelling of @value. */
bool header_matches(const char *sent, const char *value);

#endif
