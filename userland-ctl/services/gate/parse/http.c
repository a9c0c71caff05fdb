// SPDX-License-Identifier: GPL-2.0
#include "services/gate/parse/http.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "policy/rules/hostname.h"
#include "services/gate/parse/reader.h"

#define BLANKS		" \t\r\n\v\f"
#define MAX_SIZE_DIGITS 15

/* What says where a request goes, and where it ends. */
struct essentials {
	const char *target;
	const char *host;
	const char *length;
	const char *encoding;
	bool is_old; /* HTTP/1.0 */
};

static bool is_token(char byte)
{
	return isalnum((unsigned char)byte) || (byte && strchr("!#$%&'*+-.^_`|~", byte));
}

static bool is_blank(char byte)
{
	return byte && strchr(BLANKS, byte);
}

static size_t span(struct wire text, bool (*belongs)(char byte))
{
	size_t length = 0;

	while (length < text.left && belongs(text.next[length]))
		length++;
	return length;
}

static bool mentions_http(struct wire line)
{
	for (; line.left >= strlen("HTTP/"); read_bytes(&line, 1)) {
		if (!strncasecmp(line.next, "HTTP/", strlen("HTTP/")))
			return true;
	}
	return false;
}

/* @rest is what the line has after its first word. */
static bool is_request(struct wire method, struct wire rest)
{
	if (mentions_http(rest))
		return true;
	/* HTTP/0.9 has no version, and gets the server's default site. */
	read_bytes(&rest, span(rest, is_blank));
	return method.left == 3 && !strncasecmp(method.next, "GET", 3) && rest.left &&
	       (*rest.next == '/' || memmem(rest.next, rest.left, "://", 3));
}

/*
 * Generous, since what is unlike passes unseen: a word, a blank, and then a version or a path. The
 * line need not be whole, for some servers take the end of the stream for its end.
 */
enum likeness http_likeness(struct wire data)
{
	bool is_full = data.left == MAX_INSPECTED;
	struct wire method;
	const char *end;

	read_bytes(&data, span(data, is_blank));
	method = read_bytes(&data, span(data, is_token));
	if (!data.left)
		return is_full && method.left == MAX_INSPECTED ? UNLIKE : UNDECIDED;
	if (!method.left || !is_blank(*data.next))
		return UNLIKE;
	end = memchr(data.next, '\n', data.left);
	if (end)
		data.left = end - data.next;
	return is_request(method, data) ? ALIKE : end ? UNLIKE : UNDECIDED;
}

/* Takes a whole line, which must not hold what some take for the end of one. */
static bool read_line(struct wire *in, struct wire *line, bool *fault)
{
	const char *end = memchr(in->next, '\n', in->left);

	if (!end)
		return false;
	*line = read_bytes(in, end + 1 - in->next);
	line->left -= 1 + (line->left > 1 && end[-1] == '\r');
	*fault |= memchr(line->next, '\r', line->left) || memchr(line->next, '\0', line->left);
	return true;
}

static bool read_request_line(char *line, struct essentials *known)
{
	const char *method = strsep(&line, " ");

	known->target = strsep(&line, " ");
	known->is_old = line && !strcmp(line, "HTTP/1.0");
	return line && (known->is_old || !strcmp(line, "HTTP/1.1")) && *known->target &&
	       !strpbrk(method, BLANKS) && !strpbrk(known->target, BLANKS);
}

static bool read_field(char *line, struct essentials *known, struct head *head)
{
	size_t length = span((struct wire){ line, strlen(line) }, is_token);
	const char *value;
	const char **field = NULL;

	if (!length || line[length] != ':')
		return false;
	line[length] = '\0';
	value = field_trim(line + length + 1);
	vec_push(&head->fields, { line, value });
	if (!strcasecmp(line, "Host"))
		field = &known->host;
	else if (!strcasecmp(line, "Content-Length"))
		field = &known->length;
	else if (!strcasecmp(line, "Transfer-Encoding"))
		field = &known->encoding;
	if (field && *field)
		return false;
	if (field)
		*field = value;
	return true;
}

/* From HOST[:PORT], which ends the text or is followed by one of @ends. */
static bool read_site(const char *text, const char *ends, char *site)
{
	size_t length =
		*text == '[' ? strcspn(text, "]") + !!strchr(text, ']') : strcspn(text, ":/?#");
	const char *rest = text + length;
	struct in6_addr address;

	if (*rest == ':')
		rest += 1 + strspn(rest + 1, "0123456789");
	if (*rest && !strchr(ends, *rest))
		return false;
	if (*text != '[')
		return hostname_from_ascii(text, length, site);
	if (length < 2 || length > INET6_ADDRSTRLEN + 1 || text[length - 1] != ']')
		return false;
	snprintf(site, CORDON_NAME_MAX, "%.*s", (int)length - 2, text + 1);
	if (inet_pton(AF_INET6, site, &address) != 1)
		return false;
	*(char *)mempcpy(site, text, length) = '\0';
	return true;
}

/* A target that names a site overrides Host, so the two must agree. */
static bool find_site(const struct essentials *known, char *site)
{
	char other[CORDON_NAME_MAX + 1];
	const char *authority = known->target;

	if (!known->host || !read_site(known->host, "", site))
		return false;
	if (*authority == '/' || !strcmp(authority, "*"))
		return true;
	while (isalpha((unsigned char)*authority))
		authority++;
	return read_site(text_after(authority, "://") ?: known->target, "/?", other) &&
	       !strcmp(other, site);
}

static bool find_body(const struct essentials *known, struct inspector *inspector)
{
	inspector->left = 0;
	if (known->encoding) {
		inspector->phase = PHASE_CHUNK_SIZE;
		return !strcasecmp(known->encoding, "chunked") && !known->length && !known->is_old;
	}
	if (known->length && !text_to_number(known->length, INT64_MAX, &inspector->left))
		return false;
	inspector->phase = inspector->left ? PHASE_BODY : PHASE_NEXT;
	return true;
}

void http_read_head(struct inspector *inspector, struct wire data, struct finding *finding,
		    struct head *head)
{
	struct essentials known = {};
	struct wire in = data, line;

	head_release(head);
	while (!finding->fault && read_line(&in, &line, &finding->fault)) {
		char *text = arena_keep(&head->arena, must(strndup(line.next, line.left)));

		if (line.left && known.target) {
			finding->fault |= !read_field(text, &known, head);
		} else if (line.left) {
			head->first_line = arena_keep(&head->arena, copy_string(text));
			finding->fault |= !read_request_line(text, &known);
		} else if (known.target) {
			finding->fault |=
				!find_site(&known, finding->site) || !find_body(&known, inspector);
			finding->size = data.left - in.left;
			return;
		}
	}
}

static bool read_chunk_size(struct wire line, struct inspector *inspector)
{
	size_t digits = 0;

	for (inspector->left = 0; digits < line.left && digits < MAX_SIZE_DIGITS &&
				  isxdigit((unsigned char)line.next[digits]);
	     digits++)
		inspector->left = inspector->left * 16 +
				  strtoul((char[]){ line.next[digits], '\0' }, NULL, 16);
	inspector->phase = inspector->left ? PHASE_CHUNK : PHASE_TRAILER;
	return digits && (digits == line.left || line.next[digits] == ';');
}

void http_read_framing(struct inspector *inspector, struct wire data, struct finding *finding)
{
	struct wire in = data, line;

	if (!read_line(&in, &line, &finding->fault))
		return;
	finding->size = data.left - in.left;
	/* Here servers differ on whether a line feed alone ends a line. */
	finding->fault |= finding->size != line.left + 2;
	if (inspector->phase == PHASE_CHUNK_SIZE) {
		finding->fault |= !read_chunk_size(line, inspector);
	} else if (inspector->phase == PHASE_CHUNK_END) {
		finding->fault |= line.left > 0;
		inspector->phase = PHASE_CHUNK_SIZE;
	} else if (!line.left) {
		inspector->phase = PHASE_NEXT;
	} else {
		size_t name = span(line, is_token);

		finding->fault |= !name || name == line.left || line.next[name] != ':';
	}
}

int http_status(const char *head)
{
	const char *code = text_after(head, "HTTP/1.0 ")	 ?:
				   text_after(head, "HTTP/1.1 ") ?:
								   text_after(head, "HTTP/2 ");

	return code && strspn(code, "0123456789") == 3 ? (int)strtol(code, NULL, 10) : 0;
}
