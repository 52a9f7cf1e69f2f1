// SPDX-License-Identifier: GPL-2.0
/* Load a BPF program called "planted", which the kernel compiles. With an argument, run it until killed. */
#include <err.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv __attribute__((unused)))
{
	const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insn_cnt = sizeof(code) / sizeof(*code),
		.prog_name = "planted",
	};
	static union bpf_attr run;
	static char packet[64];

	attr.insns = (uintptr_t)code;
	attr.license = (uintptr_t) "GPL";
	run.test.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	if ((int)run.test.prog_fd < 0)
		err(1, "bpf");
	run.test.data_in = (uintptr_t)packet;
	run.test.data_size_in = sizeof(packet);
	run.test.repeat = INT32_MAX;
	while (argc > 1 &&
	       !syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)))
		;
	return 0;
}
