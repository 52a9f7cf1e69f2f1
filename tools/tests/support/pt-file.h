/* SPDX-License-Identifier: GPL-2.0 */
/* Wrapping PT data and its sideband in a perf.data. Failures end the program. */
#ifndef HWCLOCK_TESTS_PT_FILE_H
#define HWCLOCK_TESTS_PT_FILE_H

#include "perfdata/pt-info.h"
#include "perfdata/writer.h"

struct pt_file {
	/* To be set before pt_file_begin(), from PT_FILE_DEFAULTS. */
	struct hwclock_pt_info info;
	unsigned int mtc_period;
	uint64_t other_config; /* bits to turn over */
	bool cyc, pipe, aux_samples;

	int fd;
	struct hwclock_writer *writer;
};

/* A tick is half a nanosecond. */
#define PT_FILE_DEFAULTS                                     \
	{                                                    \
		.info = { .pmu_type = 8,                     \
			  .conv = { .mult = 1, .shift = 1 }, \
			  .cap_user_time_zero = true,        \
			  .tsc_bit = 1 << 10,                \
			  .noretcomp_bit = 1 << 11,          \
			  .mtc_bit = 1 << 9,                 \
			  .mtc_period_mask = 15 << 14,       \
			  .cyc_bit = 1 << 1,                 \
			  .have_sched_switch = 2,            \
			  .per_cpu = true,                   \
			  .tsc_ctc_n = 100,                  \
			  .tsc_ctc_d = 2,                    \
			  .max_nonturbo_ratio = 20 },        \
		.mtc_period = 3,                             \
	}

/* Where and when a record was written. */
struct pt_place {
	int32_t cpu, tid;
	uint64_t tsc;
};

void pt_file_begin(struct pt_file *file, const char *path);
void pt_file_end(struct pt_file *file);

/* @place.tsc is the reference; the queue is its CPU's, or else its thread's. */
void pt_file_auxtrace(struct pt_file *file, struct pt_place place,
		      uint64_t offset, const void *data, size_t size);
/* One of the kernel's records but a sample. */
void pt_file_record(struct pt_file *file, struct pt_place place, uint32_t type,
		    uint16_t misc, const void *body, size_t size);
void pt_file_sample(struct pt_file *file, struct pt_place place,
		    const void *aux, size_t aux_size);
void pt_file_round(struct pt_file *file);

#endif /* HWCLOCK_TESTS_PT_FILE_H */
