// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Telling users what they gave us, when it is not what they said. */
#include <byteswap.h>

#include "perfdata/private.h"

#define MAGIC(text) text, sizeof(text) - 1

static const struct {
	const char *magic;
	size_t size;
	const char *what;
} others[] = {
	{ MAGIC("PERFFILE"), "is in the format of perf before Linux 3.4" },
	{ MAGIC("\x1f\x8b\x08"), "is compressed with gzip; unpack it first" },
	{ MAGIC("\x28\xb5\x2f\xfd"),
	  "is compressed with zstd; unpack it first" },
	{ MAGIC("\3757zXZ"), "is compressed with xz; unpack it first" },
	{ MAGIC("BZh"), "is compressed with bzip2; unpack it first" },
	{ MAGIC("PK\3\4"), "is a zip archive; unpack it first" },
	{ MAGIC("\177ELF"), "is an ELF file, not a perf.data" },
	{ MAGIC("DTiJ"), "is a jitdump, not a perf.data" },
	{ MAGIC("\x17\x08\x44tracing"),
	  "is a trace.dat of trace-cmd, not a perf.data" },
};

static const char psb[] = "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202";

static int refuse(const char *name, enum hwclock_problem problem,
		  const char *what)
{
	hwclock_set_error("%s %s", name, what);
	hwclock_set_problem(problem);
	return HWCLOCK_EDATA;
}

int hwclock_perfdata_identify(const char *name, const void *start, size_t size,
			      bool raw)
{
	struct perfdata_bytes bytes = { .at = start, .left = size };
	uint64_t magic = bytes_u64(&bytes);

	if (!size)
		return refuse(name, HWCLOCK_PROBLEM_OTHER, "is empty");
	if (raw &&
	    (magic == PERFDATA_MAGIC || magic == bswap_64(PERFDATA_MAGIC)))
		return refuse(name, HWCLOCK_PROBLEM_NOT_BARE_STREAM,
			      "is a perf.data, not a bare Intel PT stream");
	if (raw || magic == PERFDATA_MAGIC)
		return 0;
	if (magic == bswap_64(PERFDATA_MAGIC))
		return refuse(
			name, HWCLOCK_PROBLEM_OTHER,
			"was recorded on a machine of the other byte order, which is not supported");
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (size >= others[i].size &&
		    !memcmp(start, others[i].magic, others[i].size))
			return refuse(name, HWCLOCK_PROBLEM_OTHER,
				      others[i].what);
	}
	if (memmem(start, size, psb, sizeof(psb) - 1))
		return refuse(
			name, HWCLOCK_PROBLEM_BARE_STREAM,
			"looks like a bare Intel PT stream, not a perf.data");
	return refuse(name, HWCLOCK_PROBLEM_NOT_PERF_DATA,
		      "is not a perf.data: it does not start with PERFILE2");
}
