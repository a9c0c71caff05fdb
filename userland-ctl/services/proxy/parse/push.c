// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/parse/push.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"

#define HEX_DIGITS	  "0123456789abcdef"
#define SIZE_DIGITS	  4
#define SIGNATURE_START	  "-----BEGIN "
#define MAX_REASON_LENGTH 900
#define BAND_OF_DATA	  1

enum packet {
	PACKET_LINE,
	PACKET_FLUSH,
	PACKET_SHORT,
	PACKET_BAD,
};

static enum packet take_packet(struct wire *in, struct wire *line)
{
	uint8_t digits[SIZE_DIGITS / 2];
	char hex[SIZE_DIGITS + 1] = "";
	size_t size;

	if (in->left < SIZE_DIGITS)
		return PACKET_SHORT;
	if (!text_from_hex(digits, memcpy(hex, in->next, SIZE_DIGITS), sizeof(digits)))
		return PACKET_BAD;
	size = digits[0] << 8 | digits[1];
	if (size && size <= SIZE_DIGITS)
		return PACKET_BAD;
	if (size > in->left)
		return PACKET_SHORT;
	wire_bytes(in, SIZE_DIGITS);
	if (!size)
		return PACKET_FLUSH;
	*line = (struct wire){ wire_bytes(in, size - SIZE_DIGITS), size - SIZE_DIGITS };
	return PACKET_LINE;
}

/* Up to its first NUL, and without its newline. */
static char *text_of(struct wire line)
{
	return must(strndup(line.next, line.left - (line.next[line.left - 1] == '\n')));
}

static bool has_control(const char *text)
{
	while ((uint8_t)*text >= ' ' && *text != 0x7f)
		text++;
	return *text;
}

bool ref_is_sound(const char *name)
{
	return text_after(name, "refs/") && !has_control(name) && !strpbrk(name, " ~^:?*[\\") &&
	       !strstr(name, "..") && !strstr(name, "//") && !strstr(name, "/.") &&
	       !strstr(name, "@{") && !text_ends_with(name, "/") && !text_ends_with(name, ".");
}

static bool is_zero(const char *id)
{
	return !id[strspn(id, "0")];
}

static int read_update(char *line, struct operations *operations, char **error)
{
	const char *from = strsep(&line, " "), *to = strsep(&line, " ");
	size_t length = strlen(from);

	if (!line || (length != 40 && length != 64) || strspn(from, HEX_DIGITS) != length ||
	    strspn(to, HEX_DIGITS) != length || to[length])
		return fail(error, EINVAL, "it has a line that is no update of a ref");
	if (!ref_is_sound(line))
		return fail(error, EINVAL, "\"%.200s\" is not the whole name of a ref", line);
	return operations_add(operations,
			      (struct operation){ is_zero(to)	? "delete" :
						  is_zero(from) ? "create" :
								  "update",
						  line, from, to },
			      error);
}

static int read_option(char *line, struct operations *operations, char **error)
{
	const char *name = strsep(&line, "=");

	if (!*name || has_control(name) || strpbrk(name, " /"))
		return fail(error, EINVAL, "an option has no plain name");
	return operations_add(operations, (struct operation){ "option", name }, error);
}

enum stage {
	STAGE_FIRST,
	STAGE_UPDATES,
	/* Those of a signed push, which has its updates in the certificate. */
	STAGE_HEADER,
	STAGE_SIGNED_UPDATES,
	STAGE_SIGNATURE,
	STAGE_SIGNED,
	STAGE_OPTIONS,
};

/* git takes the last line that could begin a signature for the end of the updates. */
static int read_in_certificate(char *line, enum stage *stage, struct operations *operations,
			       char **error)
{
	bool begins_signature = text_after(line, SIGNATURE_START);

	if (!strcmp(line, "push-cert-end") && *stage == STAGE_SIGNATURE) {
		*stage = STAGE_SIGNED;
		return 0;
	}
	if (has_control(line) || !strcmp(line, "push-cert-end") || *stage == STAGE_SIGNED ||
	    (begins_signature && *stage != STAGE_SIGNED_UPDATES))
		return fail(error, EINVAL, "its certificate could be read in more than one way");
	if (begins_signature &&
	    !ONE_OF(line, SIGNATURE_START "PGP SIGNATURE-----",
		    SIGNATURE_START "SSH SIGNATURE-----", SIGNATURE_START "SIGNED MESSAGE-----"))
		return fail(error, EINVAL, "its certificate has an unknown kind of signature");
	if (begins_signature || (*stage == STAGE_HEADER && !*line))
		++*stage;
	else if (*stage == STAGE_SIGNED_UPDATES)
		return read_update(line, operations, error);
	return 0;
}

static void read_capabilities(struct wire list, struct push *push)
{
	__free char *words = format("%.*s ", (int)list.left, list.next);

	/* Where a server would not see one, no options follow, and the pack is taken for a fault.
	 */
	push->has_options = memmem(list.next, list.left, "push-options", strlen("push-options"));
	push->wants_report = strstr(words, "report-status");
	push->has_side_band = strstr(words, "side-band");
}

static int read_line(struct wire packet, enum stage *stage, struct push *push,
		     struct operations *operations, char **error)
{
	const char *end = memchr(packet.next, '\0', packet.left);
	__free char *line = text_of(packet);

	if (*stage == STAGE_FIRST && text_after(line, "shallow ") && !end)
		return 0;
	if (end && *stage != STAGE_FIRST)
		return fail(error, EINVAL, "it has a NUL after its first line");
	if (*stage == STAGE_OPTIONS)
		return read_option(line, operations, error);
	if (*stage >= STAGE_HEADER)
		return packet.next[packet.left - 1] == '\n' ?
			       read_in_certificate(line, stage, operations, error) :
			       fail(error, EINVAL, "its certificate has a line that is in pieces");
	if (end)
		read_capabilities((struct wire){ end + 1, packet.next + packet.left - end - 1 },
				  push);
	*stage = *stage == STAGE_FIRST && !strcmp(line, "push-cert") ? STAGE_HEADER : STAGE_UPDATES;
	return *stage == STAGE_HEADER ? 0 : read_update(line, operations, error);
}

int push_read(struct wire start, struct push *push, struct operations *operations, char **error)
{
	enum stage stage = STAGE_FIRST;
	struct wire line;
	int ret = 0;

	*push = (struct push){};
	while (!ret) {
		switch (take_packet(&start, &line)) {
		case PACKET_LINE:
			ret = read_line(line, &stage, push, operations, error);
			break;
		case PACKET_FLUSH:
			if (stage >= STAGE_HEADER && stage < STAGE_SIGNED)
				return fail(error, EINVAL, "its certificate is cut short");
			if (stage == STAGE_SIGNED && !operations->list.count)
				return fail(error, EINVAL, "its certificate has no update");
			if (stage == STAGE_OPTIONS || !push->has_options)
				return 0;
			stage = STAGE_OPTIONS;
			break;
		case PACKET_SHORT:
			return fail(error, EAGAIN, "it is cut short");
		default:
			return fail(error, EINVAL, "it is not in git's protocol");
		}
	}
	return ret;
}

int push_inflate(struct wire start, byte_vec *out, char **error)
{
	z_stream stream = { (Bytef *)start.next, start.left };
	Bytef chunk[16 << 10];
	int code = inflateInit2(&stream, MAX_WBITS + 16);

	while (code == Z_OK && out->count < MAX_OPERATION_BYTES) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		code = inflate(&stream, Z_SYNC_FLUSH);
		bytes_append(out, chunk, sizeof(chunk) - stream.avail_out);
	}
	inflateEnd(&stream);
	return code == Z_OK || code == Z_STREAM_END || code == Z_BUF_ERROR ?
		       0 :
		       fail(error, EINVAL, "it is not in gzip's format");
}

static void append_packet(const struct push *push, const char *line, byte_vec *out)
{
	size_t size = *line ? strlen(line) + SIZE_DIGITS : 0;

	if (push->has_side_band)
		bytes_printf(out, "%04zx%c", strlen(line) + 2 * SIZE_DIGITS + 1, BAND_OF_DATA);
	bytes_printf(out, "%04zx%s", size, line);
}

void push_append_refusal(const struct push *push, const struct operations *operations,
			 const char *why, byte_vec *out)
{
	append_packet(push, "unpack ok\n", out);
	vec_for_each(update, &operations->list) {
		__free char *line = format("ng %s %.*s\n", update->name, MAX_REASON_LENGTH, why);

		if (update->to)
			append_packet(push, line, out);
	}
	append_packet(push, "", out);
	bytes_append_string(out, push->has_side_band ? "0000" : "");
}

bool push_read_report(const struct push *push, struct wire reply, struct arena *arena,
		      string_vec *refs)
{
	__free byte_vec data = {};
	bool was_ok = false;
	enum packet packet;
	struct wire line;

	/* The other bands have what hooks print, which may quote the cell. */
	while (push->has_side_band && take_packet(&reply, &line) == PACKET_LINE) {
		if (*line.next == BAND_OF_DATA)
			bytes_append(&data, line.next + 1, line.left - 1);
	}
	if (push->has_side_band)
		reply = wire_from(&data);
	while ((packet = take_packet(&reply, &line)) == PACKET_LINE) {
		const char *text = arena_keep(arena, text_of(line));

		/* The server has put it somewhere else. */
		refs->count -= was_ok && text_after(text, "option ");
		was_ok = text_after(text, "ok ");
		if (was_ok)
			vec_push(refs, text + strlen("ok "));
	}
	return packet == PACKET_FLUSH;
}
