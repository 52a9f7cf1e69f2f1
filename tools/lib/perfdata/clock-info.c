// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Which clock a recording is on, and how that relates to the TSC. */
#include "perfdata/private.h"

/*
 * Events that "perf inject" made up carry no clock ID, so look for one. Those that
 * it took from a guest have the guest's, though their times are now the host's.
 */
static void find_clock(struct hwclock_perfdata *file)
{
	struct hwclock_timebase *time = &file->time;

	for (size_t i = 0; i < file->nr_evsels; i++) {
		const struct perf_event_attr *attr = &file->evsels[i]->attr;

		if (!attr->use_clockid || file->evsels[i]->from_guest)
			continue;
		if (time->use_clockid && time->clockid != attr->clockid) {
			perfdata_damage(
				file,
				"%s: the events are on different clocks; taking all times as %s",
				file->name, hwclock_timebase_clock_name(time));
			return;
		}
		time->use_clockid = true;
		time->clockid = attr->clockid;
	}
}

static void find_pt(struct hwclock_perfdata *file)
{
	struct perfdata_private *priv = file->priv;
	char where[PERFDATA_WHERE_MAX];

	if (!priv->auxtrace_info)
		return;
	file->auxtrace_type = priv->auxtrace_info->type;
	if (file->auxtrace_type != PERFDATA_AUXTRACE_INTEL_PT)
		return;
	if (hwclock_pt_info_parse(priv->auxtrace_info,
				  hwclock_timebase_is_ours(&file->time),
				  &priv->pt)) {
		hwclock_perfdata_where(file, priv->auxtrace_info_pos, where);
		perfdata_damage(file, "%s: %s; Intel PT cannot be decoded",
				where, hwclock_error());
		return;
	}
	file->pt = &priv->pt;
	for (size_t i = 0; i < file->nr_evsels && !file->pt_evsel; i++) {
		if (file->evsels[i]->attr.type == file->pt->pmu_type)
			file->pt_evsel = file->evsels[i];
	}
}

static int add_piece(struct hwclock_timebase *time,
		     const struct hwclock_conv *conv, uint64_t from_ticks)
{
	/* On the raw clock, the identity is there for unpatched perf. */
	if (hwclock_timebase_is_raw(time) && conv->mult == 1 && !conv->shift)
		return 0;
	return hwclock_timebase_add(time, conv, from_ticks);
}

static int add_time_conv(struct hwclock_timebase *time,
			 const struct perfdata_time_conv *record)
{
	struct hwclock_conv conv = {
		.zero = record->time_zero,
		.mult = record->time_mult,
		.shift = record->time_shift,
	};

	/* A short counter is another architecture's, not the TSC. */
	if (!record->cap_user_time_zero || record->cap_user_time_short ||
	    conv.mult != record->time_mult || conv.shift != record->time_shift)
		return 0;
	return add_piece(time, &conv, record->time_cycles);
}

/* perf before Linux 4.7 wrote no TIME_CONV. */
static int add_pt_conv(struct hwclock_timebase *time,
		       const struct hwclock_pt_info *pt)
{
	struct hwclock_conv ns = { .mult = pt->ns_mult, .shift = pt->ns_shift };

	if (hwclock_timebase_is_raw(time))
		return add_piece(time, &ns, 0);
	return pt->cap_user_time_zero ? add_piece(time, &pt->conv, 0) : 0;
}

int hwclock_perfdata_find_clock(struct hwclock_perfdata *file)
{
	struct perfdata_private *priv = file->priv;
	int err = 0;

	find_clock(file);
	find_pt(file);
	for (size_t i = 0; !err && i < priv->nr_time_convs; i++)
		err = add_time_conv(&file->time, &priv->time_convs[i]);
	if (!err && !file->time.nr_pieces && file->pt)
		err = add_pt_conv(&file->time, file->pt);
	return err;
}
