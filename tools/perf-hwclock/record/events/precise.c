// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "../host/machine.h"
#include "precise.h"

#define IBS_OP "ibs_op"
#define IBS_MAX_LEVEL 2
#define IBS_OP_CNT_CTL (1ULL << 19)
#define AMD_CYCLES 0x76
#define AMD_MICRO_OPS 0xc1
#define INTEL_EVENT_MASK 0xffff
#define INTEL_MEM_LOADS 0x01cd

bool machine_has_ibs(void)
{
	return pmu_type(IBS_OP) >= 0;
}

unsigned int precise_max_level(const char *pmu)
{
	/* AMD's core PMU says 0, and passes such events on. */
	return machine_has_ibs() ? IBS_MAX_LEVEL : pmu_cap(pmu, "max_precise");
}

static bool on_core(const struct event *event)
{
	return !strcmp(event->pmu, "cpu") || !strncmp(event->pmu, "cpu_", 4);
}

static bool counts_micro_ops(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW && attr->config == AMD_MICRO_OPS;
}

static bool has_ibs_twin(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return counts_micro_ops(attr) ||
	       (attr->type == PERF_TYPE_RAW && attr->config == AMD_CYCLES);
}

struct destination precise_destination(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct destination to = { event->pmu, attr->type, attr->config, NULL };

	if (on_core(event) && !core_pmus()[0])
		to.pmu = NULL;
	if (!on_core(event) || !to.pmu || !attr->precise_ip ||
	    attr->precise_ip > precise_max_level(event->pmu))
		return to;
	if (!machine_has_ibs()) {
		to.mechanism = "PEBS";
	} else if (has_ibs_twin(attr)) {
		to.pmu = IBS_OP;
		to.type = pmu_type(IBS_OP);
		to.config = counts_micro_ops(attr) ? IBS_OP_CNT_CTL : 0;
		to.mechanism = to.config ?
				       "IBS op sampling, counting micro-ops" :
				       "IBS op sampling, counting cycles";
	}
	return to;
}

__printf(1, 2) static const char *say(const char *fmt, ...)
{
	static char text[512];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	return text;
}

/* The event's name with no modifiers from @drop, and those of @add. */
static const char *respell(const struct event *event, const char *drop,
			   const char *add)
{
	static char text[256];
	const char *name = event->name, *slash = strrchr(name, '/');
	size_t head = slash ? (size_t)(slash + 1 - name) : strcspn(name, ":");
	char kept[32];
	size_t len = 0;

	for (name += head; *name && len < sizeof(kept) - 1; name++) {
		if (*name != ':' && !strchr(drop, *name))
			kept[len++] = *name;
	}
	kept[len] = '\0';
	snprintf(text, sizeof(text), "%.*s%s%s%s", (int)head, event->name,
		 !slash && (len || *add) ? ":" : "", kept, add);
	return text;
}

static const char *ibs_filter_fault(const struct event *event,
				    const struct destination *to)
{
	const struct perf_event_attr *attr = &event->attr;
	struct pmu_format swfilt;

	if (attr->exclude_guest || attr->exclude_host || attr->exclude_idle)
		return say("IBS cannot filter by G, H or I; use %s",
			   respell(event, "GHI", ""));
	if (!attr->exclude_user && !attr->exclude_kernel && !attr->exclude_hv)
		return NULL;
	if (!pmu_format(to->pmu, "swfilt", &swfilt))
		return say(
			"IBS cannot filter by u or k on this kernel; use %s, which needs kernel.perf_event_paranoid at 1 or less",
			respell(event, "ukh", ""));
	if (attr->config2 & swfilt.mask)
		return NULL;
	return say(
		"IBS cannot filter by u or k here except in software; use %s/%sswfilt=1/%s",
		to->pmu, to->config & IBS_OP_CNT_CTL ? "cnt_ctl=1," : "",
		attr->exclude_user ? "k" : "u");
}

static const char *ibs_fault(const struct event *event,
			     const struct destination *to, bool per_task)
{
	unsigned int least = strcmp(to->pmu, IBS_OP) ? 16 : 144;
	struct pmu_format swfilt;

	if (per_task && kernel_before(6, 2))
		return say(
			"IBS cannot follow a task before Linux 6.2; use -a -e %s, or -C",
			respell(event, "ukh", ""));
	if (ibs_filter_fault(event, to))
		return ibs_filter_fault(event, to);
	/* Kernels older than the software filter round a short period up. */
	if (!event->attr.freq && event->attr.sample_period < least &&
	    pmu_format(to->pmu, "swfilt", &swfilt))
		return say("the shortest period of %s is %u; use -c %u or more",
			   to->pmu, least, least);
	return NULL;
}

static const char *level_fault(const struct event *event)
{
	unsigned int most = precise_max_level(event->pmu) & 3;

	if (machine_has_ibs() && !has_ibs_twin(&event->attr))
		return say(
			"on AMD a precise event means IBS, which counts only cycles (cpu-cycles:p, r076:p) or micro-ops (r0C1:p); use one of those, or %s",
			respell(event, "pP", ""));
	if (event->attr.precise_ip <= most)
		return NULL;
	if (!most)
		return say(
			"this machine has no precise sampling (PEBS or IBS)%s; use %s",
			this_machine()->guest ? ", as is usual in a guest" : "",
			respell(event, "pP", ""));
	return say("%s goes up to precise level %u, not level %u; use %s",
		   machine_has_ibs() ? "IBS" : "PEBS on this CPU", most,
		   event->attr.precise_ip,
		   respell(event, "pP", &"ppp"[3 - most]));
}

/* Sapphire Rapids and Alder Lake's big cores have such a leader in sysfs. */
static bool needs_aux_leader(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	char terms[64];

	return attr->sample_type & PERF_SAMPLE_DATA_SRC &&
	       attr->type == (uint32_t)pmu_type(event->pmu) &&
	       (attr->config & INTEL_EVENT_MASK) == INTEL_MEM_LOADS &&
	       pmu_read(event->pmu, "events/", "mem-loads-aux", terms,
			sizeof(terms));
}

const char *precise_fault(const struct event *event, bool per_task)
{
	struct destination to = precise_destination(event);

	if (!to.pmu)
		return NULL;
	if (!strncmp(to.pmu, "ibs_", 4))
		return ibs_fault(event, &to, per_task);
	if (needs_aux_leader(event))
		return say(
			"this CPU gives a load's data source only in a group that mem-loads-aux leads, and groups are not supported; leave out -d, or use 'perf record -d -e \"{%s/mem-loads-aux/,%s/mem-loads/pp}\"'",
			event->pmu, event->pmu);
	return on_core(event) && event->attr.precise_ip ? level_fault(event) :
							  NULL;
}
