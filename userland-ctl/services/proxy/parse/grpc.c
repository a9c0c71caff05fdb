// SPDX-License-Identifier: GPL-2.0
/* A message is a byte that says whether it is compressed, four bytes of length, and its bytes. */
#include "services/proxy/parse/grpc.h"

#include <endian.h>
#include <sys/param.h>
#include <zlib.h>

#include "base/text.h"
#include "services/gate/parse/reader.h"

#define PREFIX_SIZE  5
#define GZIP_OR_ZLIB (MAX_WBITS + 32)
#define MAX_RELEASED 4

bool grpc_is_type(const char *content_type)
{
	const char *rest = text_after(content_type ?: "", "application/grpc");

	return rest && strchr("+;", *rest);
}

static bool pass_inflated(struct wire packed, struct blanker *blanker, byte_vec *out)
{
	z_stream stream = { (Bytef *)packed.next, packed.left };
	int code = packed.left ? inflateInit2(&stream, GZIP_OR_ZLIB) : Z_STREAM_END;
	__free byte_vec message = {};
	Bytef chunk[16 << 10];
	uint32_t length;

	bytes_append(&message, (char[PREFIX_SIZE]){}, PREFIX_SIZE);
	while (code == Z_OK && stream.total_out <= MAX_GRPC_INFLATED) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		code = inflate(&stream, Z_NO_FLUSH);
		bytes_append(&message, chunk, sizeof(chunk) - stream.avail_out);
	}
	inflateEnd(&stream);
	if (code != Z_STREAM_END || stream.avail_in || stream.total_out > MAX_GRPC_INFLATED)
		return false;
	length = htobe32(stream.total_out);
	memcpy(message.items + 1, &length, sizeof(length));
	blanker_feed(blanker, wire_from(&message), false, out);
	return true;
}

static bool take_prefix(struct grpc_reader *reader, struct blanker *blanker, byte_vec *out)
{
	struct wire prefix = wire_from(&reader->kept);
	uint8_t is_compressed = read_number(&prefix, 1);

	reader->left = read_number(&prefix, 4);
	if (!is_compressed)
		blanker_feed(blanker, wire_from(&reader->kept), false, out);
	return !is_compressed || (is_compressed == 1 && reader->left <= MAX_GRPC_INFLATED);
}

static bool end_message(struct grpc_reader *reader, struct blanker *blanker, byte_vec *out)
{
	struct wire message = wire_from(&reader->kept);

	reader->kept.count = 0;
	if (*read_bytes(&message, PREFIX_SIZE).next && !pass_inflated(message, blanker, out))
		return false;
	/*
	 * The server may send no more until the client has all of this. A longer start of a secret
	 * is no accident: the cell could have had a host echo it under this content type.
	 */
	if (blanker->held.count <= MAX_RELEASED)
		blanker_feed(blanker, (struct wire){ "" }, true, out);
	return true;
}

bool grpc_feed(struct grpc_reader *reader, struct blanker *blanker, struct wire bytes,
	       byte_vec *out)
{
	while (bytes.left) {
		bool is_prefix = !reader->left;
		struct wire piece =
			read_bytes(&bytes, is_prefix ? 1 : MIN(reader->left, bytes.left));

		if (is_prefix || *reader->kept.items)
			bytes_append(&reader->kept, piece.next, piece.left);
		else
			blanker_feed(blanker, piece, false, out);
		if (!is_prefix)
			reader->left -= piece.left;
		else if (reader->kept.count < PREFIX_SIZE)
			continue;
		else if (!take_prefix(reader, blanker, out))
			return false;
		if (!reader->left && !end_message(reader, blanker, out))
			return false;
	}
	return true;
}
