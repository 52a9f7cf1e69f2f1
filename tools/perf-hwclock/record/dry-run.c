// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "../json.h"
#include "../text.h"
#include "dry-run.h"
#include "events/precise.h"

typedef void field_fn(void *context, const char *name, uint64_t value);

static void each_flag(const struct perf_event_attr *attr, field_fn *show,
		      void *context)
{
	/* The bit fields in order; precise_ip has two bits. */
	static const char *const names[64] = {
		"disabled",
		"inherit",
		"pinned",
		"exclusive",
		"exclude_user",
		"exclude_kernel",
		"exclude_hv",
		"exclude_idle",
		"mmap",
		"comm",
		"freq",
		"inherit_stat",
		"enable_on_exec",
		"task",
		"watermark",
		"precise_ip",
		NULL,
		"mmap_data",
		"sample_id_all",
		"exclude_host",
		"exclude_guest",
		"exclude_callchain_kernel",
		"exclude_callchain_user",
		"mmap2",
		"comm_exec",
		"use_clockid",
		"context_switch",
		"write_backward",
		"namespaces",
		"ksymbol",
		"bpf_event",
		"aux_output",
		"cgroup",
		"text_poke",
		"build_id",
		"inherit_thread",
		"remove_on_exec",
		"sigtrap",
		[63] = "ns_clockid",
	};
	uint64_t flags;

	memcpy(&flags, (const char *)attr + ATTR_FLAGS_OFFSET, sizeof(flags));
	for (int bit = 0; bit < 64; bit++) {
		if (names[bit])
			show(context, names[bit],
			     strcmp(names[bit], "precise_ip") ?
				     flags >> bit & 1 :
				     attr->precise_ip);
	}
}

static void each_field(const struct perf_event_attr *attr, field_fn *show,
		       void *context)
{
#define FIELD(name) show(context, #name, attr->name)
	FIELD(type);
	FIELD(size);
	FIELD(config);
	FIELD(sample_period);
	FIELD(sample_freq);
	FIELD(sample_type);
	FIELD(read_format);
	each_flag(attr, show, context);
	FIELD(wakeup_events);
	FIELD(wakeup_watermark);
	FIELD(bp_type);
	FIELD(config1);
	FIELD(config2);
	FIELD(branch_sample_type);
	FIELD(sample_regs_user);
	FIELD(sample_stack_user);
	FIELD(clockid);
	FIELD(sample_regs_intr);
	FIELD(aux_watermark);
	FIELD(sample_max_stack);
	FIELD(aux_sample_size);
	FIELD(sig_data);
#undef FIELD
}

static void field_as_json(void *json, const char *name, uint64_t value)
{
	json_u64(json, name, value);
}

static void event_as_json(struct json *json, struct event *event,
			  const char *fault)
{
	struct destination to = precise_destination(event);

	json_begin_object(json, NULL);
	json_string(json, "name", event->name);
	each_field(&event->attr, field_as_json, json);
	json_begin_object(json, "sent_to");
	json_string(json, "pmu", to.pmu);
	json_u64(json, "type", to.type);
	json_u64(json, "config", to.config);
	json_string(json, "precise", to.mechanism);
	json_end_object(json);
	json_begin_array(json, "probes");
	for (size_t i = 0; i < event->probes.count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "file", event->probes.list[i].path);
		json_u64(json, "offset", event->probes.list[i].offset);
		json_end_object(json);
	}
	json_end_array(json);
	json_string(json, "fault", fault);
	json_end_object(json);
}

static void field_as_text(void *context, const char *name, uint64_t value)
{
	const struct perf_event_attr *attr = context;
	bool config = !strncmp(name, "config", strlen("config"));

	/* Of the two names of one word, show the one in use. */
	if (!strcmp(name, attr->freq ? "sample_period" : "sample_freq"))
		return;
	if (!value && strcmp(name, "type") != 0 && strcmp(name, "config") != 0)
		return;
	if (config || !strcmp(name, "sample_type") ||
	    !strcmp(name, "read_format") || !strcmp(name, "clockid"))
		printf("  %-16s 0x%" PRIx64 "\n", name, value);
	else
		printf("  %-16s %" PRIu64 "\n", name, value);
}

static void event_as_text(struct event *event, const char *fault)
{
	struct destination to = precise_destination(event);

	putchar('\n');
	text_print(stdout, event->name, 0);
	puts(event->sideband ? " (sideband)" : "");
	printf("  %-16s ", "sent to");
	text_print(stdout, to.pmu ? to.pmu : "no PMU", 0);
	if (to.type != event->attr.type)
		printf("/%s/", to.config ? "cnt_ctl=1" : "cnt_ctl=0");
	if (to.mechanism)
		printf(" (%s)", to.mechanism);
	putchar('\n');
	if (fault) {
		printf("  %-16s ", "likely refused");
		text_print(stdout, fault, 0);
		putchar('\n');
	}
	for (size_t i = 0; i < event->probes.count; i++) {
		printf("  %-16s 0x%" PRIx64 " in ", "probe",
		       event->probes.list[i].offset);
		text_print(stdout, event->probes.list[i].path, 0);
		putchar('\n');
	}
	each_field(&event->attr, field_as_text, &event->attr);
}

void dry_run(struct plan *plan, const struct record_options *options)
{
	const char *clock = hwclock_clock_name(options->clockid);
	struct json json = { .out = stdout };

	if (!clock)
		clock = options->clock;
	if (options->json) {
		json_begin_object(&json, NULL);
		json_string(&json, "clock", clock);
		json_begin_array(&json, "events");
	} else {
		printf("clock %s\n", clock);
	}
	for (size_t i = 0; i < plan->events.count; i++) {
		struct event *event = &plan->events.list[i];

		/* Where P will end up, once the kernel has refused the rest. */
		while (event->max_precise && event->attr.precise_ip &&
		       precise_fault(event, !options->system_wide))
			event->attr.precise_ip--;
		if (options->json)
			event_as_json(&json, event, plan_fault(event, options));
		else
			event_as_text(event, plan_fault(event, options));
	}
	if (options->json) {
		json_end_array(&json);
		json_end_object(&json);
	}
}
