// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>

#include "../host/bpf.h"
#include "clock/probe.h"
#include "refusal.h"
#include "uprobes.h"

/* Where the uprobe PMU takes the offset of a semaphore in config. */
#define SEMAPHORE_SHIFT 32

#define INSTRUCTION(operation, to, from, offset, value)      \
	{                                                    \
		(operation), (to), (from), (offset), (value) \
	}
#define MOVE(to, value) INSTRUCTION(BPF_ALU | BPF_MOV | BPF_K, to, 0, 0, value)

static int fail_denied(const struct event *event)
{
	return hwclock_fail(HWCLOCK_ESYS, "cannot open %s: %s", event->name,
			    PROBES_NEED_ROOT);
}

static int fail_bpf(const struct event *event)
{
	if (errno == EPERM)
		return fail_denied(event);
	return hwclock_fail_errno(
		"cannot set up %s, which needs a kernel with CONFIG_BPF_EVENTS",
		event->name);
}

/* It calls bpf_perf_event_output(registers, map, BPF_F_CURRENT_CPU, &steps, 4). */
static int load_program(int map, uint32_t steps)
{
	const int size = sizeof(steps);
	const struct bpf_insn program[] = {
		INSTRUCTION(BPF_ST | BPF_MEM | BPF_W, BPF_REG_10, 0, -size,
			    steps),
		INSTRUCTION(BPF_LD | BPF_IMM | BPF_DW, BPF_REG_2,
			    BPF_PSEUDO_MAP_FD, 0, map),
		INSTRUCTION(0, 0, 0, 0, 0), /* the upper half of that load */
		MOVE(BPF_REG_3, (int32_t)BPF_F_CURRENT_CPU),
		INSTRUCTION(BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10,
			    0, 0),
		INSTRUCTION(BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_4, 0, 0,
			    -size),
		MOVE(BPF_REG_5, size),
		INSTRUCTION(BPF_JMP | BPF_CALL, 0, 0, 0,
			    BPF_FUNC_perf_event_output),
		MOVE(BPF_REG_0, 0),
		INSTRUCTION(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_KPROBE;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = ARRAY_SIZE(program);
	attr.license = (uintptr_t) "GPL";
	memcpy(attr.prog_name, "hwclock_span", sizeof("hwclock_span"));
	return bpf(BPF_PROG_LOAD, &attr);
}

static int attach(const struct event *event, struct uprobe *probe)
{
	struct perf_event_attr attr = {
		.type = pmu_type("uprobe"),
		.size = sizeof(attr),
		.config = probe->semaphore << SEMAPHORE_SHIFT,
		.uprobe_path = (uintptr_t)probe->path,
		.probe_offset = probe->offset,
		.disabled = 1,
	};
	int program, err = 0;

	/* Not on a task, whose children would look for the path in their own memory. */
	probe->fd = hwclock_event_open(&attr, -1, event->counters[0].cpu, -1);
	if (probe->fd < 0 && is_denial(errno))
		return fail_denied(event);
	if (probe->fd < 0)
		return hwclock_fail_errno("cannot probe %s at offset 0x%" PRIx64
					  " of %s",
					  event->name, probe->offset,
					  probe->path);
	program = load_program(event->probes.map, probe->steps);
	if (program < 0)
		return fail_bpf(event);
	if (ioctl(probe->fd, PERF_EVENT_IOC_SET_BPF, program))
		err = fail_bpf(event);
	close(program);
	return err;
}

int uprobes_redirect(const struct event *event, const struct counter *counter)
{
	union bpf_attr attr;

	if (!event->probes.count)
		return 0;
	memset(&attr, 0, sizeof(attr));
	attr.map_fd = event->probes.map;
	attr.key = (uintptr_t)&counter->cpu;
	attr.value = (uintptr_t)&counter->fd;
	return bpf(BPF_MAP_UPDATE_ELEM, &attr) ? fail_bpf(event) : 0;
}

int uprobes_attach(struct event *event)
{
	struct uprobes *probes = &event->probes;
	union bpf_attr attr;
	int err = 0;

	if (!probes->count)
		return 0;
	memset(&attr, 0, sizeof(attr));
	attr.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY;
	attr.key_size = attr.value_size = sizeof(int);
	/* The counters are in the order of their CPUs. */
	attr.max_entries = event->counters[event->nr_counters - 1].cpu + 1;
	probes->map = bpf(BPF_MAP_CREATE, &attr);
	if (probes->map < 0)
		return fail_bpf(event);
	for (size_t i = 0; i < event->nr_counters && !err; i++)
		err = uprobes_redirect(event, &event->counters[i]);
	for (size_t i = 0; i < probes->count && !err; i++)
		err = attach(event, &probes->list[i]);
	return err;
}
