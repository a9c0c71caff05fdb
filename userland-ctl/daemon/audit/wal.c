// SPDX-License-Identifier: GPL-2.0
#include "daemon/audit/wal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/paths.h"
#include "daemon/core/journal.h"
#include "daemon/kernel/kernel.h"
#include "daemon/kernel/ring.h"

#define MAX_WAL_SIZE (1UL << 30)

static struct journal wal;

void receipt_apply(const struct receipt *receipt)
{
	struct cordon_cell *cell = &kernel.state->cells[receipt->slot & CORDON_SLOT_MASK];

	cell->stored_to = MAX(cell->stored_to, receipt->stored_to);
	ring_release(RING_EVENTS, receipt->ring_position);
	for (int verdict = 0; cell->id == receipt->cell && verdict < CORDON_VERDICTS; verdict++)
		cell->lost_told[verdict] =
			MAX(cell->lost_told[verdict], receipt->lost_told[verdict]);
}

int wal_open(byte_vec *lines, char **error)
{
	__free byte_vec content = {};
	int ret =
		journal_open(&wal, WAL_FILE, O_CREAT) ?: read_back(wal.fd, MAX_WAL_SIZE, &content);
	off_t whole = 0;
	struct wire in;

	if (ret)
		return fail_on(error, ret, "cannot read " WAL_FILE);

	for (in = wire_from(&content); in.left;) {
		struct wire note = wire_blob(&in), text = wire_blob(&in);
		struct receipt receipt;

		/* Half a frame was never acted on, so the kernel still has its source. */
		if (in.failed)
			break;
		/* Otherwise it is about a kernel state that has gone. */
		if (kernel.adopted && note.left == sizeof(receipt))
			receipt_apply(memcpy(&receipt, note.next, note.left));
		bytes_append(lines, text.next, text.left);
		whole = (off_t)(content.count - in.left);
	}
	return journal_truncate(&wal, whole) ?
		       fail(error, errno, "cannot repair " WAL_FILE ": %m") :
		       0;
}

bool wal_append(struct wire lines, const struct receipt *receipt)
{
	static bool was_failing;
	__free byte_vec frame = {};
	int ret;

	if (!lines.left)
		return true;
	wire_put_blob(&frame, receipt, sizeof(*receipt));
	wire_put_blob(&frame, lines.next, lines.left);
	ret = journal_append(&wal, &frame);
	if (ret && !was_failing)
		log_line("cannot write " WAL_FILE ": %s", strerror(-ret));
	was_failing = ret;
	return !ret;
}

void wal_clear(void)
{
	if (wal.size)
		journal_truncate(&wal, 0);
}
