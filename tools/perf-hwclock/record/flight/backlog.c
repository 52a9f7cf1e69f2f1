// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "backlog.h"

int backlog_add(struct backlog *backlog, const struct pass *pass)
{
	size_t size = pass->records.size;
	struct round *round = backlog->newest;

	/* Passes with nothing in them only make the last one longer. */
	if (!size && round && !round->wanted && !round->pass.records.size) {
		round->pass.end = pass->end;
		return 0;
	}
	round = malloc(sizeof(*round) + size);
	if (!round)
		return hwclock_fail_errno("cannot keep the backlog");
	*round = (struct round){ .pass = *pass };
	round->pass.records =
		(struct hwclock_bytes){ .data = (char *)(round + 1),
					.size = size };
	if (size)
		memcpy(round + 1, pass->records.data, size);
	if (backlog->newest)
		backlog->newest->next = round;
	else
		backlog->oldest = round;
	backlog->newest = round;
	backlog->bytes += sizeof(*round) + size;
	return 0;
}

uint64_t backlog_excess_until(const struct backlog *backlog)
{
	size_t bytes = backlog->bytes;
	uint64_t until = 0;

	for (const struct round *round = backlog->oldest;
	     bytes > backlog->limit && round != backlog->newest;
	     round = round->next) {
		bytes -= sizeof(*round) + round->pass.records.size;
		until = round->pass.end;
	}
	return until;
}

int backlog_drop_oldest(struct backlog *backlog)
{
	struct round *round = backlog->oldest;
	int err = context_advance(&backlog->context, &round->pass);

	backlog->oldest = round->next;
	backlog->bytes -= sizeof(*round) + round->pass.records.size;
	free(round);
	return err;
}

void backlog_free(struct backlog *backlog)
{
	for (struct round *next; backlog->oldest; backlog->oldest = next) {
		next = backlog->oldest->next;
		free(backlog->oldest);
	}
	context_free(&backlog->context);
}

const char *first_psb(const struct perfdata_auxtrace *record)
{
	static const char psb[16] =
		"\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202";

	return memmem(record + 1, record->size, psb, sizeof(psb));
}

/* The start of the last pass before @from with a PSB, if the trace goes on. */
static uint64_t reach_back(const struct backlog *backlog, size_t trace,
			   uint64_t from)
{
	uint64_t last_psb = backlog->oldest->pass.start;

	for (const struct round *round = backlog->oldest; round;
	     round = round->next) {
		for_each_record(record, &round->pass.records) {
			const struct perfdata_auxtrace *piece =
				(const void *)record;

			if (record->type != PERFDATA_RECORD_AUXTRACE ||
			    piece->idx != trace)
				continue;
			if (round->pass.end > from)
				return last_psb;
			if (first_psb(piece))
				last_psb = round->pass.start;
		}
	}
	return from;
}

const struct round *backlog_want(struct backlog *backlog, uint64_t from,
				 size_t nr_traces)
{
	struct round *first = backlog->oldest;
	uint64_t earliest = from;

	for (size_t i = 0; i < nr_traces; i++)
		earliest = min_u64(earliest, reach_back(backlog, i, from));
	while (first->next && first->pass.end <= earliest)
		first = first->next;
	for (struct round *round = first; round; round = round->next)
		round->wanted = true;
	return first;
}
