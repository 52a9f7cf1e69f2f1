// SPDX-License-Identifier: GPL-2.0
/* Intel PT's clock ratios from perf config, for guests that report none. */
#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "debug.h"
#include "intel-pt-ratios.h"

#define TSC_ART_RATIO "intel-pt.tsc_art_ratio"
#define MAX_NONTURBO_RATIO "intel-pt.max_nonturbo_ratio"

/* A decimal number from 1 to @max and then @stop. Returns where that is. */
static const char *parse_term(const char *str, char stop, u32 max, u32 *term)
{
	unsigned long long val;
	char *end;

	if (!isdigit((unsigned char)*str))
		return NULL;
	val = strtoull(str, &end, 10);
	if (!val || val > max || *end != stop)
		return NULL;
	*term = val;
	return end;
}

static bool parse_tsc_art(const char *str, struct intel_pt_ratios *ratios)
{
	str = parse_term(str, ':', UINT32_MAX, &ratios->tsc_ctc_n);
	return str && parse_term(str + 1, '\0', UINT32_MAX, &ratios->tsc_ctc_d);
}

static int ratios_config(const char *var, const char *value, void *data)
{
	struct intel_pt_ratios *ratios = data;

	if (!strcmp(var, TSC_ART_RATIO) && !parse_tsc_art(value, ratios)) {
		pr_err("%s must be two positive numbers, such as 200:2\n", var);
		return -EINVAL;
	}

	if (!strcmp(var, MAX_NONTURBO_RATIO) &&
	    !parse_term(value, '\0', UINT8_MAX, &ratios->max_nonturbo)) {
		pr_err("%s must be a number from 1 to %d\n", var, UINT8_MAX);
		return -EINVAL;
	}
	return 0;
}

int intel_pt_ratios__fill_from_config(struct intel_pt_ratios *ratios)
{
	struct intel_pt_ratios config = {};

	if (perf_config(ratios_config, &config))
		return -EINVAL;

	if (!ratios->tsc_ctc_n || !ratios->tsc_ctc_d) {
		ratios->tsc_ctc_n = config.tsc_ctc_n;
		ratios->tsc_ctc_d = config.tsc_ctc_d;
	}
	if (!ratios->max_nonturbo)
		ratios->max_nonturbo = config.max_nonturbo;
	return 0;
}

void intel_pt_ratios__check_mtc(const struct intel_pt_ratios *ratios)
{
	if (ratios->tsc_ctc_d)
		return;

	pr_warning("WARNING: MTC is on, but the TSC:CTC ratio is unknown.\n"
		   "PT times will be coarse, and threads may be wrong.\n"
		   "Set %s; see perf-intel-pt(1).\n",
		   TSC_ART_RATIO);
}
