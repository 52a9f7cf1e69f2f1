/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder: each pass goes to a backlog in memory, and a trigger saves the last of them. */
#ifndef HWCLOCK_RECORD_FLIGHT_H
#define HWCLOCK_RECORD_FLIGHT_H

#include "marks/sample.h"
#include "task-context.h"

struct session;

struct flight {
	struct round *oldest, *newest;
	size_t bytes;
	struct hwclock_bytes pass; /* the one in progress */
	struct task_context context;
	bool has_gap; /* passes have been dropped since the last save */
	bool triggered;
	uint64_t wanted_from, saved_until; /* ticks */
	char cause[MARK_NAME_MAX + 64];
	uint64_t saves;
};

/* All of these do nothing in an ordinary recording. */
void flight_begin_pass(struct session *session);
int flight_end_pass(struct session *session);

void flight_note_mark(struct session *session, const struct mark_sample *mark);
void flight_note_sample(struct session *session,
			const struct sample_start *sample);
/* Ask for the window before @ticks, or with --overwrite for all there is. */
void flight_trigger(struct session *session, uint64_t ticks, const char *cause);

int flight_save(struct session *session);
void flight_free(struct flight *flight);

#endif /* HWCLOCK_RECORD_FLIGHT_H */
