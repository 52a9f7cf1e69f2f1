// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "perfdata/pt-info.h"

enum {
	PMU_TYPE,
	TIME_SHIFT,
	TIME_MULT,
	TIME_ZERO,
	CAP_USER_TIME_ZERO,
	TSC_BIT,
	NORETCOMP_BIT,
	HAVE_SCHED_SWITCH,
	SNAPSHOT,
	PER_CPU,
	MTC_BIT,
	MTC_PERIOD_MASK,
	TSC_CTC_N,
	TSC_CTC_D,
	CYC_BIT,
	MAX_NONTURBO_RATIO,
	FILTER_LEN,
	/* The filter comes here, terminated and padded to whole words. */
	CAP_EVENT_TRACE,
	NS_SHIFT,
	NS_MULT,
	NR_WORDS
};

#define WORD sizeof(uint64_t)

static size_t filter_words(uint64_t len)
{
	return len ? len / WORD + 1 : 0;
}

/* Copy the record's words to @words, leaving the filter out. */
static int gather(const struct perfdata_auxtrace_info *record,
		  uint64_t words[NR_WORDS], struct hwclock_pt_info *info)
{
	size_t count = (record->header.size - sizeof(*record)) / WORD;
	size_t skip = 0;

	if (count <= PER_CPU)
		return hwclock_fail(HWCLOCK_EDATA,
				    "AUXTRACE_INFO has only %zu words", count);
	if (count > FILTER_LEN && record->words[FILTER_LEN]) {
		const char *filter = (const char *)record + sizeof(*record) +
				     CAP_EVENT_TRACE * WORD;
		uint64_t len = record->words[FILTER_LEN];

		skip = filter_words(len);
		if (skip > count - CAP_EVENT_TRACE || filter[len])
			return hwclock_fail(
				HWCLOCK_EDATA,
				"the filter in AUXTRACE_INFO does not end where it should");
		info->filter = filter;
	}
	info->words = count - skip;
	for (size_t i = 0; i < info->words && i < NR_WORDS; i++)
		words[i] = record->words[i > FILTER_LEN ? i + skip : i];
	return 0;
}

/* A value too wide for its field is unknown, not another value. */
static uint32_t at_most(uint64_t word, uint32_t max)
{
	return word <= max ? word : 0;
}

static struct hwclock_conv scale(uint64_t shift, uint64_t mult)
{
	if (shift > 63 || mult > UINT32_MAX)
		return (struct hwclock_conv){ 0 };
	return (struct hwclock_conv){ .mult = mult, .shift = shift };
}

int hwclock_pt_info_parse(const struct perfdata_auxtrace_info *record,
			  bool our_clock, struct hwclock_pt_info *info)
{
	uint64_t words[NR_WORDS] = { 0 };
	struct hwclock_conv ns;
	int err;

	memset(info, 0, sizeof(*info));
	err = gather(record, words, info);
	if (err)
		return err;

	info->pmu_type = words[PMU_TYPE];
	info->conv = scale(words[TIME_SHIFT], words[TIME_MULT]);
	info->conv.zero = words[TIME_ZERO];
	info->cap_user_time_zero = words[CAP_USER_TIME_ZERO];
	info->tsc_bit = words[TSC_BIT];
	info->noretcomp_bit = words[NORETCOMP_BIT];
	info->have_sched_switch = words[HAVE_SCHED_SWITCH];
	info->snapshot = words[SNAPSHOT];
	info->per_cpu = words[PER_CPU];
	info->mtc_bit = words[MTC_BIT];
	info->mtc_period_mask = words[MTC_PERIOD_MASK];
	info->tsc_ctc_n = at_most(words[TSC_CTC_N], UINT32_MAX);
	info->tsc_ctc_d = at_most(words[TSC_CTC_D], UINT32_MAX);
	info->cyc_bit = words[CYC_BIT];
	info->max_nonturbo_ratio =
		at_most(words[MAX_NONTURBO_RATIO], UINT8_MAX);
	info->cap_event_trace = words[CAP_EVENT_TRACE];

	ns = info->conv;
	if (our_clock && info->words > NS_MULT)
		ns = scale(words[NS_SHIFT], words[NS_MULT]);
	info->ns_shift = ns.shift;
	info->ns_mult = ns.mult;
	return 0;
}

struct perfdata_auxtrace_info *
hwclock_pt_info_build(const struct hwclock_pt_info *info)
{
	size_t len = info->filter ? strlen(info->filter) : 0;
	const uint64_t words[NR_WORDS] = {
		[PMU_TYPE] = info->pmu_type,
		[TIME_SHIFT] = info->conv.shift,
		[TIME_MULT] = info->conv.mult,
		[TIME_ZERO] = info->conv.zero,
		[CAP_USER_TIME_ZERO] = info->cap_user_time_zero,
		[TSC_BIT] = info->tsc_bit,
		[NORETCOMP_BIT] = info->noretcomp_bit,
		[HAVE_SCHED_SWITCH] = info->have_sched_switch,
		[SNAPSHOT] = info->snapshot,
		[PER_CPU] = info->per_cpu,
		[MTC_BIT] = info->mtc_bit,
		[MTC_PERIOD_MASK] = info->mtc_period_mask,
		[TSC_CTC_N] = info->tsc_ctc_n,
		[TSC_CTC_D] = info->tsc_ctc_d,
		[CYC_BIT] = info->cyc_bit,
		[MAX_NONTURBO_RATIO] = info->max_nonturbo_ratio,
		[FILTER_LEN] = len,
		[CAP_EVENT_TRACE] = info->cap_event_trace,
		[NS_SHIFT] = info->ns_shift,
		[NS_MULT] = info->ns_mult,
	};
	struct perfdata_auxtrace_info *record;
	size_t skip = filter_words(len);
	size_t size = sizeof(*record) + sizeof(words) + skip * WORD;

	if (size > UINT16_MAX) {
		hwclock_set_error(
			"the address filter is too long for a record");
		return NULL;
	}
	record = calloc(1, size);
	if (!record) {
		hwclock_set_errno_error("cannot allocate AUXTRACE_INFO");
		return NULL;
	}
	record->header.type = PERFDATA_RECORD_AUXTRACE_INFO;
	record->header.size = size;
	record->type = PERFDATA_AUXTRACE_INTEL_PT;
	for (size_t i = 0; i < NR_WORDS; i++)
		record->words[i > FILTER_LEN ? i + skip : i] = words[i];
	if (len)
		memcpy(&record->words[FILTER_LEN + 1], info->filter, len);
	return record;
}
