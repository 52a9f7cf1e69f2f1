// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../host/bpf.h"
#include "existing.h"

/* The kernel's limit for one program. */
#define MAX_FUNCTIONS 256

/* Each of its functions gets the program's name. */
static void describe_program(struct hwclock_bytes *records, int fd)
{
	uint64_t addresses[MAX_FUNCTIONS] = {}, tag;
	uint32_t sizes[MAX_FUNCTIONS] = {};
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)addresses,
		.jited_func_lens = (uintptr_t)sizes,
	};
	union bpf_attr attr;
	char name[64];

	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(info);
	attr.info.info = (uintptr_t)&info;
	if (bpf(BPF_OBJ_GET_INFO_BY_FD, &attr))
		return;
	memcpy(&tag, info.tag, sizeof(tag));
	snprintf(name, sizeof(name), "bpf_prog_%016" PRIx64 "%s%.*s",
		 (uint64_t)be64toh(tag), *info.name ? "_" : "",
		 (int)sizeof(info.name), info.name);
	for (size_t i = 0; i < MAX_FUNCTIONS && addresses[i]; i++) {
		struct perfdata_ksymbol record = { { PERF_RECORD_KSYMBOL, 0,
						     0 },
						   addresses[i],
						   sizes[i],
						   PERF_RECORD_KSYMBOL_TYPE_BPF,
						   0 };

		add_record(records, &record, sizeof(record), name, NULL);
	}
}

void describe_bpf_programs(struct hwclock_bytes *records)
{
	for (uint32_t id = 0;;) {
		union bpf_attr attr;
		int fd;

		memset(&attr, 0, sizeof(attr));
		attr.start_id = id;
		if (bpf(BPF_PROG_GET_NEXT_ID, &attr))
			return;
		id = attr.prog_id = attr.next_id;
		attr.next_id = 0;
		fd = bpf(BPF_PROG_GET_FD_BY_ID, &attr);
		if (fd < 0)
			continue;
		describe_program(records, fd);
		close(fd);
	}
}
