/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Write Perfetto's packets. They may come in any order of time, since the
 * viewer sorts them and keeps the order of equal times. Errors stay in @out.
 */
#ifndef HWCLOCK_EXPORT_PACKET_H
#define HWCLOCK_EXPORT_PACKET_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <perfetto.pb-c.h>

#define PACKET_MAX_ARGS 16
/* Longer names and texts are cut. */
#define PACKET_TEXT_MAX 1024

struct packet_arg {
	const char *name;
	const char *text; /* NULL for a number */
	uint64_t number;
	bool hex, is_signed;
};

/* An instant, or the beginning of a slice. */
struct packet_event {
	uint64_t ns;
	const char *name;
	struct packet_arg args[PACKET_MAX_ARGS];
	int nr_args;
	uint64_t flow; /* an arrow leads through the events that have the same; or 0 */
};

void packet_add_number(struct packet_event *event, const char *name,
		       uint64_t number);
void packet_add_signed(struct packet_event *event, const char *name,
		       int64_t number);
void packet_add_hex(struct packet_event *event, const char *name,
		    uint64_t number);
void packet_add_text(struct packet_event *event, const char *name,
		     const char *text);

enum packet_sequence {
	SEQUENCE_TRACKS = 1,
	SEQUENCE_SAMPLES
};

/* Gives its size, and only that if @out is NULL. Its texts are no longer than those here. */
size_t packet_put(FILE *out, Perfetto__Packet *packet,
		  enum packet_sequence sequence);
/* Before the others of a sequence. */
void packet_start_sequence(FILE *out, enum packet_sequence sequence,
			   Perfetto__ClockId clock);

/* Tracks have IDs from 1, and are declared before use. Names may be NULL. */
void packet_process(FILE *out, uint64_t id, int32_t pid, const char *name);
void packet_thread(FILE *out, uint64_t id, int32_t pid, int32_t tid,
		   const char *name);
void packet_track(FILE *out, uint64_t id, uint64_t parent, const char *name,
		  bool is_counter);

void packet_instant(FILE *out, uint64_t track,
		    const struct packet_event *event);
void packet_begin(FILE *out, uint64_t track, const struct packet_event *event);
void packet_end(FILE *out, uint64_t track, uint64_t ns);
void packet_counter(FILE *out, uint64_t track, uint64_t ns, uint64_t value);

/* About the most that a packet takes, without or with @event in it. */
#define PACKET_BARE_BYTES 22
size_t packet_bytes(const struct packet_event *event);

#endif /* HWCLOCK_EXPORT_PACKET_H */
