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

static const char *what_else(const void *start, size_t size, uint64_t magic)
{
	if (magic == bswap_64(PERFDATA_MAGIC))
		return "was recorded on a machine of the other byte order, which is not supported";
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (size >= others[i].size &&
		    !memcmp(start, others[i].magic, others[i].size))
			return others[i].what;
	}
	if (memmem(start, size, psb, sizeof(psb) - 1))
		return "looks like a bare Intel PT stream, not a perf.data; read it with --raw";
	return "is not a perf.data: it does not start with PERFILE2 (a bare Intel PT stream needs --raw)";
}

int hwclock_perfdata_identify(const char *name, const void *start, size_t size,
			      bool raw)
{
	struct perfdata_bytes bytes = { .at = start, .left = size };
	uint64_t magic = bytes_u64(&bytes);

	if (!size)
		return hwclock_fail(HWCLOCK_EDATA, "%s is empty", name);
	if (raw &&
	    (magic == PERFDATA_MAGIC || magic == bswap_64(PERFDATA_MAGIC)))
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s is a perf.data, not a bare Intel PT stream; leave out --raw",
			name);
	if (raw || magic == PERFDATA_MAGIC)
		return 0;
	return hwclock_fail(HWCLOCK_EDATA, "%s %s", name,
			    what_else(start, size, magic));
}
