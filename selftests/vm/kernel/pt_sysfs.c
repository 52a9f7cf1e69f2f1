// SPDX-License-Identifier: GPL-2.0
/* The real driver's sysfs files, as on a Skylake without address filters. */
#include <linux/device.h>
#include <linux/moduleparam.h>

#include <asm/tsc.h>

#include "pt.h"

/* Report both ratios as zero, as most hypervisors do. */
static bool zero_ratios;
module_param(zero_ratios, bool, 0644);

unsigned int pt_nonturbo_ratio(void)
{
	return DIV_ROUND_CLOSEST(tsc_khz, 100000);
}

static ssize_t text_show(struct device *dev, struct device_attribute *attr,
			 char *page)
{
	struct dev_ext_attribute *ext = container_of(attr, typeof(*ext), attr);

	return sysfs_emit(page, "%s\n", (char *)ext->var);
}

#define TEXT(name, text)                                                   \
	(&(struct dev_ext_attribute){ __ATTR(name, 0444, text_show, NULL), \
				      text }                               \
		  .attr.attr)

/* Bitmaps are in hexadecimal without the prefix. */
#define BITMAP(name, bits) TEXT(name, __stringify(bits) + 2)

static struct attribute *formats[] = {
	TEXT(pt, "config:0"),
	TEXT(cyc, "config:1"),
	TEXT(pwr_evt, "config:4"),
	TEXT(fup_on_ptw, "config:5"),
	TEXT(mtc, "config:9"),
	TEXT(tsc, "config:10"),
	TEXT(noretcomp, "config:11"),
	TEXT(ptw, "config:12"),
	TEXT(branch, "config:13"),
	TEXT(mtc_period, "config:14-17"),
	TEXT(cyc_thresh, "config:19-22"),
	TEXT(psb_period, "config:24-27"),
	TEXT(event, "config:31"),
	TEXT(notnt, "config:55"),
	NULL,
};

static struct attribute *caps[] = {
	TEXT(max_subleaf, "1"),
	TEXT(cr3_filtering, "1"),
	TEXT(psb_cyc, "1"),
	TEXT(ip_filtering, "0"),
	TEXT(mtc, "1"),
	TEXT(ptwrite, "0"),
	TEXT(power_event_trace, "0"),
	TEXT(event_trace, "0"),
	TEXT(tnt_disable, "0"),
	TEXT(topa_output, "1"),
	TEXT(topa_multiple_entries, "1"),
	TEXT(single_range_output, "1"),
	TEXT(output_subsys, "0"),
	TEXT(payloads_lip, "0"),
	TEXT(num_address_ranges, "0"),
	BITMAP(mtc_periods, PT_MTC_PERIODS),
	BITMAP(cycle_thresholds, PT_CYC_THRESHOLDS),
	BITMAP(psb_periods, PT_PSB_PERIODS),
	NULL,
};

static ssize_t max_nonturbo_ratio_show(struct device *dev,
				       struct device_attribute *attr,
				       char *page)
{
	return sysfs_emit(page, "%u\n", zero_ratios ? 0 : pt_nonturbo_ratio());
}
static DEVICE_ATTR_RO(max_nonturbo_ratio);

static ssize_t tsc_art_ratio_show(struct device *dev,
				  struct device_attribute *attr, char *page)
{
	if (zero_ratios)
		return sysfs_emit(page, "0:0\n");
	return sysfs_emit(page, "%u:%u\n", PT_TSC_ART_N, PT_TSC_ART_D);
}
static DEVICE_ATTR_RO(tsc_art_ratio);

static struct attribute *ratios[] = {
	&dev_attr_max_nonturbo_ratio.attr,
	&dev_attr_tsc_art_ratio.attr,
	NULL,
};

const struct attribute_group *pt_sysfs_groups[] = {
	&(struct attribute_group){ .name = "format", .attrs = formats },
	&(struct attribute_group){ .name = "caps", .attrs = caps },
	&(struct attribute_group){ .attrs = ratios },
	NULL,
};
