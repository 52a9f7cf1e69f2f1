/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The fields of a sample, and the sample ID that ends other kernel records. */
#ifndef HWCLOCK_PERFDATA_SAMPLE_H
#define HWCLOCK_PERFDATA_SAMPLE_H

#include "perfdata/reader.h"

/*
 * @fields has the PERF_SAMPLE_* bit of each field that is there. The others
 * are 0, but for pid, tid and cpu, which are -1. Pointers lead into the record.
 */
struct hwclock_sample {
	const struct hwclock_evsel *evsel; /* NULL when there are no fields */
	uint64_t fields;
	uint64_t time; /* on the file's clock; 0 in synthesized records */
	uint64_t id, ip, addr, period;
	int32_t pid, tid, cpu;
	uint16_t time_offset; /* in the record; 0 when there is no time */
	uint16_t body_size; /* of the record without its sample ID */
	uint32_t raw_size, aux_size;
	uint16_t nr_counts; /* of a group, where each has an ID */
	const void *counts;
	bool in_guest;
	uint8_t user_abi; /* of @user_regs */
	uint32_t chain_length, user_stack_size;
	const void *chain, *user_regs, *user_stack; /* not aligned */
	const void *raw;
	const void *aux;
	uint64_t aux_pos; /* of @aux, for hwclock_perfdata_read() */
};

/*
 * For a record of any type; the tool's own have no fields. HWCLOCK_EDATA, with
 * the file, offset and cause, means that this one record should be skipped.
 */
int hwclock_sample_parse(const struct hwclock_perfdata *file,
			 const struct hwclock_record *record,
			 struct hwclock_sample *sample);

struct hwclock_count {
	uint64_t value, id;
};

struct hwclock_count hwclock_sample_count(const struct hwclock_sample *sample,
					  size_t index);

#endif /* HWCLOCK_PERFDATA_SAMPLE_H */
