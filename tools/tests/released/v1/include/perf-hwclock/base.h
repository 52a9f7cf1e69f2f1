/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What every part of libperf-hwclock shares: errors and time conversion. */
#ifndef PERF_HWCLOCK_BASE_H
#define PERF_HWCLOCK_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define HWCLOCK_API extern "C" __attribute__((visibility("default")))
#else
#define HWCLOCK_API __attribute__((visibility("default")))
#endif

/* Functions return 0 or more on success, and one of these otherwise. */
enum hwclock_status {
	HWCLOCK_END = -1, /* nothing more to read; not a fault */
	HWCLOCK_EARG = -2, /* the caller's argument is wrong */
	HWCLOCK_EDATA = -3, /* the input is damaged or of another kind */
	HWCLOCK_ELIMIT = -4, /* the input is past a documented limit */
	HWCLOCK_ESYS = -5, /* a system call or an allocation failed */
	HWCLOCK_EUNSUPPORTED = -6, /* this machine or kernel cannot do it */
};

/* The calling thread's last failure, as a sentence that names its cause. */
HWCLOCK_API const char *hwclock_error(void);

/* Receives what went wrong without stopping the work. */
typedef void hwclock_warn_fn(void *context, const char *message);

/* time = zero + (ticks * mult >> shift), modulo 2^64, as in perf's user page */
struct hwclock_conv {
	uint64_t zero;
	uint32_t mult;
	uint32_t shift;
};

HWCLOCK_API uint64_t hwclock_conv_to_time(const struct hwclock_conv *conv,
					  uint64_t ticks);

/* The first tick that converts to @time or later; 0 when mult is 0. */
HWCLOCK_API uint64_t hwclock_conv_to_ticks(const struct hwclock_conv *conv,
					   uint64_t time);

#endif /* PERF_HWCLOCK_BASE_H */
