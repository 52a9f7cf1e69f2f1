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

/* For a callback that fails, so that the caller of the library learns why. */
HWCLOCK_API void hwclock_set_error(const char *fmt, ...)
	__attribute__((format(printf, 1, 2)));

/* What a warning or a failure is about, so that a program can offer a remedy. */
enum hwclock_problem {
	HWCLOCK_PROBLEM_OTHER,
	HWCLOCK_PROBLEM_DAMAGE, /* to the file */
	HWCLOCK_PROBLEM_NOT_PERF_DATA,
	HWCLOCK_PROBLEM_BARE_STREAM, /* opened as a perf.data */
	HWCLOCK_PROBLEM_NOT_BARE_STREAM, /* but opened as one */
	HWCLOCK_PROBLEM_RATE_IGNORED, /* the file has its own */
	HWCLOCK_PROBLEM_NO_CONVERSION, /* between the TSC and the file's clock */
	HWCLOCK_PROBLEM_NO_SWITCHES,
	HWCLOCK_PROBLEM_NO_TSC_ART_RATIO,
	HWCLOCK_PROBLEM_NO_MTC_PERIOD,
	HWCLOCK_PROBLEM_NO_NONTURBO_RATIO,
	HWCLOCK_PROBLEM_WRONG_TIMING, /* the trace refutes a ratio or the period */
	HWCLOCK_PROBLEM_SKZ84,
	HWCLOCK_PROBLEM_LOST_RECORDS,
	HWCLOCK_PROBLEM_LOST_TRACE,
	HWCLOCK_PROBLEM_TRACE_ERROR,
	HWCLOCK_PROBLEM_MORE_TRACE_ERRORS,
	/* Of a file that the recorded programs ran. */
	HWCLOCK_PROBLEM_NO_CODE,
	HWCLOCK_PROBLEM_DAMAGED_CODE,
	HWCLOCK_PROBLEM_OTHER_BUILD,
	HWCLOCK_PROBLEM_NO_KERNEL_SYMBOLS,
	HWCLOCK_PROBLEM_NO_JIT_SYMBOLS,
	/* Of following a trace. */
	HWCLOCK_PROBLEM_NO_KERNEL_CODE,
	HWCLOCK_PROBLEM_UNMAPPED_CODE,
	HWCLOCK_PROBLEM_CODE_MISMATCH,
};

/*
 * What the calling thread's last failure was about or, inside a recording's
 * warn callback, what that warning is about.
 */
HWCLOCK_API enum hwclock_problem hwclock_error_problem(void);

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
