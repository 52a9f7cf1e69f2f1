/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A recording's samples, switches and Intel PT events, in time order. */
#ifndef PERF_HWCLOCK_TIMELINE_H
#define PERF_HWCLOCK_TIMELINE_H

#include "base.h"
#include "pt.h"

struct hwclock_function;
struct hwclock_host;
struct hwclock_index;
struct hwclock_mark;
struct hwclock_marks;
struct hwclock_symbols;
struct hwclock_thread;
struct hwclock_timeline;

/* Names a record of a recording, to ask for more of it. 0 is none. */
typedef uint64_t hwclock_record_t;

enum hwclock_kind {
	HWCLOCK_KIND_SAMPLE, /* tracepoints too */
	HWCLOCK_KIND_SWITCH_IN,
	HWCLOCK_KIND_SWITCH_OUT,
	HWCLOCK_KIND_MARK,
	HWCLOCK_KIND_LOST, /* value: the number of records; for PT data, 0 */
	HWCLOCK_KIND_ERROR, /* bytes that are not PT packets */
	HWCLOCK_KIND_TSC,
	HWCLOCK_KIND_MTC,
	HWCLOCK_KIND_CYC,
	HWCLOCK_KIND_CBR, /* value: the core's MHz, or 0 if unknown */
	HWCLOCK_KIND_PGE, /* tracing starts, by TIP.PGE or by a FUP */
	HWCLOCK_KIND_PGD, /* tracing stops; so it does at OVF, LOST and ERROR */
	HWCLOCK_KIND_OVF,
	HWCLOCK_KIND_PTW, /* value: the payload */
	HWCLOCK_KIND_POWER,
	HWCLOCK_KIND_EXIT, /* a thread ends; given only when asked for */
	/* So are these, which need the selection's symbols. They go from ip to addr. */
	HWCLOCK_KIND_CALL,
	HWCLOCK_KIND_RETURN,
	HWCLOCK_KIND_INTERRUPT, /* or a system call; ip is where it should go on */
	HWCLOCK_KIND_RESUME, /* the return from one */
	HWCLOCK_KIND_WAKEUP, /* sched.other_tid is woken; it has a sample too */
};

#define HWCLOCK_KIND_BIT(kind) (1u << (kind))
/* Nearly all of a trace's events. Leaving them out is what makes it fast. */
#define HWCLOCK_KINDS_TIMING                  \
	(HWCLOCK_KIND_BIT(HWCLOCK_KIND_TSC) | \
	 HWCLOCK_KIND_BIT(HWCLOCK_KIND_MTC) | \
	 HWCLOCK_KIND_BIT(HWCLOCK_KIND_CYC))

/* Which of an event's fields are known, and what else holds for it. */
enum hwclock_event_flag {
	HWCLOCK_HAS_TSC = 1 << 0,
	HWCLOCK_HAS_NS = 1 << 1,
	HWCLOCK_HAS_CYCLES = 1 << 2,
	HWCLOCK_HAS_OFFSET = 1 << 3,
	HWCLOCK_HAS_IP = 1 << 4,
	HWCLOCK_HAS_ADDR = 1 << 5,
	HWCLOCK_IS_TRACEPOINT = 1 << 6,
	HWCLOCK_IS_PREEMPTED = 1 << 7, /* switched out while runnable */
	HWCLOCK_IS_SNAPSHOT_END = 1 << 8, /* LOST, but only as was asked for */
	HWCLOCK_IS_IN_INTERRUPT =
		1 << 9, /* a wake-up that its thread did not make */
};

/* Owned by the timeline and valid until its next step. It may grow. */
struct hwclock_event {
	enum hwclock_kind kind;
	uint32_t flags;
	uint64_t tsc;
	uint64_t ns; /* on the file's clock */
	int32_t cpu, pid, tid; /* -1 when unknown */
	int32_t queue; /* the PT queue, from 0; -1 for other events */
	uint64_t cycles; /* the queue's running total */
	uint64_t offset; /* of the packet in the queue's stream */
	uint64_t ip, addr;
	uint64_t value; /* see the kinds; a sample's period; a mark's index */
	const char *comm; /* any bytes, or NULL; valid until the close */
	const char *name; /* the same, of a sample's event or of a mark */
	const struct hwclock_thread
		*thread; /* see recording.h; NULL if unknown */
	/* By the kind. */
	__extension__ union {
		struct {
			hwclock_record_t record;
			uint64_t period;
			uint32_t type; /* the index of its event type */
		} sample;
		struct {
			/* The thread that comes or that left, or -1. */
			int32_t other_pid, other_tid;
		} sched;
		struct {
			uint64_t count; /* of records or samples */
			bool samples;
		} lost; /* with queue -1 */
		struct {
			enum hwclock_pt_cause cause;
			union {
				uint64_t mhz; /* CBR */
				uint64_t payload; /* PTW and POWER */
				uint64_t opcode; /* of a bad packet */
				uint64_t bytes; /* that have no PSB before them */
			};
		} pt; /* with a queue */
		const struct hwclock_mark *mark;
		struct {
			const struct hwclock_function
				*function; /* at addr, or NULL */
			uint64_t instructions; /* the queue's running total */
		} branch;
	};
};

enum hwclock_field_kind {
	HWCLOCK_FIELD_SIGNED,
	HWCLOCK_FIELD_UNSIGNED,
	HWCLOCK_FIELD_POINTER,
	HWCLOCK_FIELD_STRING, /* any bytes, and not terminated */
	HWCLOCK_FIELD_BYTES,
};

/* One field of a tracepoint. */
struct hwclock_field {
	const char *name;
	enum hwclock_field_kind kind;
	uint64_t value; /* of a number; sign-extended if signed */
	const char *data; /* of a string or bytes, inside the sample */
	size_t size;
	size_t element_size; /* of bytes: 1, or 2, 4 or 8 for wider numbers */
	const void *next; /* private */
};

#define HWCLOCK_MAX_THREADS 256
#define HWCLOCK_MAX_TSC_KHZ 100000000

/* Zero is the default for every field. */
struct hwclock_timeline_opts {
	size_t sz; /* sizeof(struct hwclock_timeline_opts) */
	hwclock_warn_fn
		*warn; /* any thread that reads the recording may call it */
	/* Called now and then, on the calling thread, with bytes of input. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	void *context;
	uint32_t threads; /* for decoding; default: one per CPU */
	bool raw; /* a bare PT stream, not a perf.data */

	/* For a recording that lacks them, or has them wrong. */
	bool has_mtc_period;
	uint8_t mtc_period;
	uint32_t tsc_art_n, tsc_art_d;
	uint32_t max_nonturbo_ratio;
	uint64_t tsc_khz; /* ignored if the recording has a conversion */
	void *reserved; /* must be NULL */
	bool use_perf_config; /* for missing ratios; a timeline always does */
};

/* Which events a pass gives. Zero selects everything. */
struct hwclock_selection {
	size_t sz; /* sizeof(struct hwclock_selection) */
	uint32_t kinds; /* of HWCLOCK_KIND_BIT() */
	/* Leave out the addresses of PT events, which slow decoding down. */
	bool no_pt_ips;
	/* Without switch records, make switches of sched:sched_switch samples. */
	bool infer_switches;
	/*
	 * Thin the timing kinds out to a queue's first TSC or MTC in each stretch
	 * of this many ticks. They then serve as readings of the cycle count.
	 */
	uint64_t timing_interval;
	/* Inclusive, in hwclock_timeline_perf_time()'s unit; end 0 is open. */
	uint64_t start, end;
	const int32_t *cpus;
	size_t nr_cpus;
	const int32_t *tids;
	size_t nr_tids;
	void *reserved[2]; /* must be NULL */
	/* Further bounds like start and end, in ticks. */
	uint64_t start_tsc, end_tsc;
	/* Marks to merge in: the recording's own, or a table that was loaded. */
	const struct hwclock_marks *mark_table;
	/* For what works on spans: only those of this name. */
	const char *span_name;
	/* From a summary: start decoding near the start, and not from the beginning. */
	const struct hwclock_index *index;
	/* For names, and for the code that a trace ran. */
	struct hwclock_symbols *symbols;
	/* As @span_name: only those with this ID. */
	uint64_t span_id;
	/* For an explanation: the recording joined with its host's. */
	const struct hwclock_host *host;
	/*
	 * Of the threads that have had one of @tids, only those that are true here, by
	 * their index. The kernel gives an ID to another thread once its own has exited.
	 */
	const bool *threads;
};

/* Owned by the timeline. It may grow. */
struct hwclock_timeline_info {
	const char *clock; /* "perf_hw_clock", "monotonic", "default", ... */
	const char *route; /* "kernel", "native", "fitted", or NULL: no TSC */
	bool has_tsc; /* perf's records can be put on the TSC */
	bool has_ns; /* ticks can be converted to nanoseconds */
	uint64_t tsc_khz; /* or 0 */
	/* About when the recording starts and ends, or 0. */
	uint64_t first_tsc, last_tsc;
	uint64_t first_ns, last_ns;
	uint32_t nr_queues;
	uint64_t pt_bytes;
	const char *name; /* for messages: the path, or "standard input" */
	bool damaged; /* a warning said that something is missing */
	bool has_switches, has_wakeups;
	uint64_t duration_ticks;
	uint64_t wall_ns,
		wall_time; /* one instant on the wall clock and on the file's, or 0 */
	uint32_t nr_event_types;
	/* The first type that has samples, but a tracepoint only as the last resort; or -1. */
	int32_t main_event;
	const struct hwclock_pt_info *pt_info; /* NULL without AUXTRACE_INFO */
	const struct hwclock_pt_setup *pt_setup;
	const struct hwclock_marks
		*marks; /* in the file, for a selection's mark_table; or NULL */
	uint64_t lost_marks;
	/* Left out on purpose, as between the saves of a flight recorder. */
	uint64_t unrecorded_ns;
};

/* "-" is standard input. @opts may be NULL. */
HWCLOCK_API int hwclock_timeline_open(struct hwclock_timeline **timeline,
				      const char *path,
				      const struct hwclock_timeline_opts *opts);
HWCLOCK_API void hwclock_timeline_close(struct hwclock_timeline *timeline);

HWCLOCK_API const struct hwclock_timeline_info *
hwclock_timeline_info(const struct hwclock_timeline *timeline);

/*
 * Go back to the start, and give only these events from now on. A timeline
 * can be read any number of times, from a pipe too; it warns on the first.
 * The arrays must outlive the pass. @selection may be NULL.
 */
HWCLOCK_API int
hwclock_timeline_select(struct hwclock_timeline *timeline,
			const struct hwclock_selection *selection);

/* 0 and the next event, HWCLOCK_END, or an error. */
HWCLOCK_API int hwclock_timeline_next(struct hwclock_timeline *timeline,
				      const struct hwclock_event **event);

/* The last event's tracepoint fields, cause and so on. Any bytes, or "". */
HWCLOCK_API const char *
hwclock_timeline_detail(struct hwclock_timeline *timeline);

/* Exact conversions, piece by piece. They give 0 without info's has_ns. */
HWCLOCK_API uint64_t
hwclock_timeline_to_ns(const struct hwclock_timeline *timeline, uint64_t tsc);
HWCLOCK_API uint64_t
hwclock_timeline_to_tsc(const struct hwclock_timeline *timeline, uint64_t ns);

/*
 * The time that perf prints for @tsc, times 10^9: nanoseconds, but ticks for
 * a raw-clock file and for one with no conversion.
 */
HWCLOCK_API uint64_t hwclock_timeline_perf_time(
	const struct hwclock_timeline *timeline, uint64_t tsc);

#define HWCLOCK_RANGE_MAX 48

/* Write the value for perf script --time that covers these ticks. */
HWCLOCK_API char *
hwclock_timeline_range(const struct hwclock_timeline *timeline, uint64_t first,
		       uint64_t last, char text[HWCLOCK_RANGE_MAX]);

/* "switch-in" and so on; NULL past the last kind. */
HWCLOCK_API const char *hwclock_kind_name(enum hwclock_kind kind);

#endif /* PERF_HWCLOCK_TIMELINE_H */
