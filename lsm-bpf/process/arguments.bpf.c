// SPDX-License-Identifier: GPL-2.0
/* Reading the words of a command. */
#include "process/command.h"

#define PIECE_MASK (PIECE_SIZE - 1)

static long name_take_byte(u32 index, struct command **context)
{
	struct command *command = *context;
	u64 which = command->name;
	struct piece *name;
	u8 byte;

	barrier_var(which);
	if (which >= PROGRAM_NAMES)
		return 1;
	name = &command->names[which];
	byte = command->piece.bytes[index & PIECE_MASK];
	if (byte == '/')
		name->length = 0;
	else if (name->length < NAME_MAX)
		name->bytes[name->length++ & PIECE_MASK] = byte;
	return 0;
}

/* The line is written forwards, in the part of the event that is not in use yet. */
static __always_inline void line_put(struct command *command, struct event_buffer *buffer, u8 byte)
{
	if (command->line_length < CORDON_PATH_MAX)
		buffer->record
			.text[CORDON_PATH_MAX + (command->line_length++ & (CORDON_PATH_MAX - 1))] =
			byte;
	command->digest = command->digest * 31 + byte;
}

struct line_writer {
	struct command *command;
	struct event_buffer *buffer;
};

static long line_take_byte(u32 index, struct line_writer *writer)
{
	u8 byte = writer->command->piece.bytes[index & PIECE_MASK];

	if (byte == ' ' || byte == '\\')
		line_put(writer->command, writer->buffer, '\\');
	line_put(writer->command, writer->buffer, byte);
	return 0;
}

/* After @lead, unless that is 0. Returns whether there is room for more. */
__noinline int line_take_piece(struct command *command, u8 lead)
{
	struct line_writer writer = { command, event_buffer_get() };

	if (!command || !writer.buffer)
		return false;
	if (lead)
		line_put(command, writer.buffer, lead);
	bpf_loop(command->piece.length, line_take_byte, &writer, 0);
	return command->line_length < CORDON_PATH_MAX;
}

/* Returns false after the last. */
__noinline int piece_read(struct command *command)
{
	struct words *words;
	long size;

	if (!command)
		return false;
	words = &command->unread;
	command->begins_word = command->ends_word;
	if (command->begins_word && !words->count)
		return false;
	if (command->begins_word && words->pointers) {
		bpf_probe_read_user(&words->next, sizeof(words->next), (void *)words->pointers);
		words->pointers += sizeof(words->next);
	}
	if (words->in_kernel)
		size = bpf_probe_read_kernel_str(command->piece.bytes, PIECE_SIZE,
						 (void *)words->next);
	else
		size = read_user_string(command->piece.bytes, PIECE_SIZE, words->next);
	command->steps += PIECE_SIZE / 16;
	if (size <= 0 || command->steps > MAX_COMMAND_STEPS) {
		command->has_failed = true;
		return false;
	}
	command->piece.length = size - 1;
	command->ends_word = size < PIECE_SIZE;
	words->next += command->piece.length + command->ends_word;
	words->count -= command->ends_word;
	return true;
}

static long read_name_piece(u32 index, struct command **context)
{
	struct command *command = *context;

	if (!piece_read(command))
		return 1;
	bpf_loop(command->piece.length, name_take_byte, &command, 0);
	return 0;
}

static long read_line_piece(u32 index, struct command **context)
{
	struct command *command = *context;

	return stop_unless(piece_read(command) &&
			   line_take_piece(command, command->begins_word ? ' ' : 0));
}

__noinline int name_read(struct command *command, struct words *words, enum program_name name)
{
	u64 which = name;
	u32 count;

	barrier_var(which);
	if (!command || !words || which >= PROGRAM_NAMES)
		return 0;
	command->name = which;
	command->names[which].length = 0;
	count = words->count;
	if (!count)
		return 0;
	words->count = 1;
	words_read(command, words, read_name_piece);
	*words = command->unread;
	words->count = count - 1;
	return 0;
}

__noinline int object_from_command(struct object *object, struct command *command)
{
	struct event_buffer *buffer = event_buffer_get();
	u64 length;

	if (!object || !command || !buffer)
		return false;
	command->line_length = 0;
	command->digest = 0;
	command->steps = 0;
	for (int name = 0; name < PROGRAM_NAMES; name++) {
		bpf_probe_read_kernel(&command->piece, sizeof(command->piece),
				      &command->names[name]);
		line_take_piece(command, name ? '/' : CORDON_KEY_COMMAND_LINE);
	}
	words_read(command, &command->arguments, read_line_piece);

	length = command->line_length - (command->line_length == CORDON_PATH_MAX);
	object_clear(object);
	object->start -= length;
	/* The verifier would add the largest offset to the largest length, so by pieces. */
	for (u32 done = 0; done < CORDON_PATH_MAX; done += PIECE_SIZE / 2) {
		u64 size = length - done < PIECE_SIZE / 2 ? length - done : PIECE_SIZE / 2;

		if (done >= length)
			break;
		barrier_var(size);
		bpf_probe_read_kernel(object_text(object, object->start + done), size & PIECE_MASK,
				      &buffer->record.text[CORDON_PATH_MAX + done]);
	}
	return command->line_length < CORDON_PATH_MAX && !command->has_failed;
}
