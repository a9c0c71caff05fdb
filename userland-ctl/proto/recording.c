// SPDX-License-Identifier: GPL-2.0
#include "proto/recording.h"

void note_encode(const struct note *note, byte_vec *out)
{
	wire_put_number(out, note->kind);
	if (note->kind == NOTE_ROOT) {
		wire_put_number(out, note->key.directory.number);
		wire_put_number(out, note->key.directory.device);
		wire_put_number(out, note->key.directory.generation);
		wire_put_number(out, note->key.uid);
	}
	wire_put_number(out, note->pid);
	if (note->kind != NOTE_EDIT) {
		wire_put_number(out, note->lost);
		wire_put_number(out, note->time);
		return;
	}
	wire_put_number(out, note->is_own);
	wire_put_number(out, note->flags);
	wire_put_number(out, note->root);
	wire_put_number(out, note->thread);
	wire_put_string(out, note->path);
}

void note_decode(struct wire *in, struct note *note)
{
	*note = (struct note){ wire_number(in, NOTE_KINDS - 1) };
	if (note->kind == NOTE_ROOT) {
		note->key.directory.number = wire_number(in, UINT64_MAX);
		note->key.directory.device = wire_number(in, UINT32_MAX);
		note->key.directory.generation = wire_number(in, UINT32_MAX);
		note->key.uid = wire_number(in, UINT32_MAX);
	}
	note->pid = wire_number(in, UINT32_MAX);
	if (note->kind != NOTE_EDIT) {
		note->lost = wire_number(in, UINT64_MAX);
		note->time = wire_number(in, UINT64_MAX);
		return;
	}
	note->is_own = wire_number(in, 1);
	note->flags = wire_number(in, UINT8_MAX);
	note->root = wire_number(in, MAX_ROOTS - 1);
	note->thread = wire_number(in, UINT64_MAX);
	note->path = wire_string(in, CORDON_PATH_MAX);
}

void recording_request_encode(const struct recording_request *request, byte_vec *out)
{
	wire_put_number(out, request->action);
	wire_put_number(out, request->cell);
	wire_put_number(out, request->born);
	wire_put_number(out, request->argument);
	wire_put_string(out, request->failure ?: "");
}

void recording_request_decode(struct wire *in, struct recording_request *request)
{
	request->action = wire_number(in, RECORDING_ACTIONS - 1);
	request->cell = wire_number(in, INT64_MAX);
	request->born = wire_number(in, UINT64_MAX);
	request->argument = wire_number(in, MAX_RECORDING_SIZE);
	request->failure = wire_string(in, SIZE_MAX);
}
