// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "perfdata/private.h"
#include "perfdata/sample.h"

#define WORD sizeof(uint64_t)
#define BRANCH_SIZE (3 * WORD)

#define SAMPLE_ID_FIELDS                                       \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
/* Those of fixed size that start a sample. */
#define HEAD_FIELDS                                             \
	(SAMPLE_ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | \
	 PERF_SAMPLE_PERIOD)
/* With these two, they are all that most samples have. */
#define USUAL_FIELDS (HEAD_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

static int bad_record(const struct hwclock_perfdata *file,
		      const struct hwclock_record *record, const char *cause)
{
	char where[PERFDATA_WHERE_MAX];

	return hwclock_fail(HWCLOCK_EDATA, "%s: a %s %s",
			    hwclock_perfdata_where(file, record->pos, where),
			    record->header->type == PERF_RECORD_SAMPLE ?
				    "sample" :
				    "record",
			    cause);
}

/* x86-64's baseline has no instruction for it, and few bits are set. */
static inline unsigned int count_bits(uint64_t bits)
{
	unsigned int count = 0;

	for (; bits; bits &= bits - 1)
		count++;
	return count;
}

static void skip_words(struct perfdata_bytes *bytes, uint64_t mask)
{
	bytes_take(bytes, count_bits(mask) * WORD);
}

/* NULL when the record has an ID that no event has. */
static const struct hwclock_evsel *
find_evsel(const struct hwclock_perfdata *file,
	   const struct perf_event_header *header)
{
	const struct hwclock_evsel *first = file->evsels[0];
	const struct perfdata_private *priv = file->priv;
	size_t offset;
	uint64_t id;

	if (file->nr_evsels == 1 || !priv->id_word)
		return first;
	if (header->type == PERF_RECORD_SAMPLE)
		offset = priv->id_word * WORD;
	else if (first->attr.sample_id_all)
		offset = header->size - priv->id_word_from_end * WORD;
	else
		return first;
	if (offset < sizeof(*header) || offset > header->size - WORD)
		return first;
	memcpy(&id, (const char *)header + offset, sizeof(id));
	/* perf lays out what it synthesizes as for the first event. */
	return id ? hwclock_perfdata_evsel(file, id) : first;
}

/* From the thread to the CPU, a sample and a sample ID are alike. */
static inline void take_common(struct perfdata_bytes *bytes, uint64_t type,
			       const void *start, struct hwclock_sample *sample)
{
	if (type & PERF_SAMPLE_TID) {
		/* One store, since both are mostly loaded at once. */
		uint64_t ids = bytes_u64(bytes);

		memcpy((char *)sample + offsetof(struct hwclock_sample, pid),
		       &ids, sizeof(ids));
	}
	if (type & PERF_SAMPLE_TIME) {
		sample->time_offset = bytes->at - (const char *)start;
		sample->time = bytes_u64(bytes);
		if (unlikely(sample->time >= PERFDATA_FIRST_FALSE_TIME))
			sample->time = 0;
	}
	if (type & PERF_SAMPLE_ADDR)
		sample->addr = bytes_u64(bytes);
	if (type & PERF_SAMPLE_ID)
		sample->id = bytes_u64(bytes);
	if (type & PERF_SAMPLE_STREAM_ID)
		bytes_u64(bytes);
	if (type & PERF_SAMPLE_CPU)
		sample->cpu = (uint32_t)bytes_u64(bytes);
}

static bool parse_sample_id(const struct perf_event_header *header,
			    struct hwclock_sample *sample)
{
	uint64_t type = sample->evsel->attr.sample_type & SAMPLE_ID_FIELDS;
	size_t least = hwclock_record_min_size(header->type);
	struct perfdata_bytes bytes = { .left = count_bits(type) * WORD };

	if (header->size < bytes.left + (least ? least : sizeof(*header)))
		return false;
	sample->fields = type;
	sample->body_size = header->size - bytes.left;
	bytes.at = (const char *)header + sample->body_size;
	take_common(&bytes, type, header, sample);
	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = bytes_u64(&bytes);
	return true;
}

static size_t count_size(uint64_t format)
{
	return (1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))) *
	       WORD;
}

static void take_counts(struct perfdata_bytes *bytes, uint64_t format,
			struct hwclock_sample *sample)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? bytes_u64(bytes) : 1;

	skip_words(bytes, format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
				    PERF_FORMAT_TOTAL_TIME_RUNNING));
	sample->counts = bytes_take_array(bytes, count, count_size(format));
	if (format & PERF_FORMAT_GROUP && format & PERF_FORMAT_ID)
		sample->nr_counts = count;
}

struct hwclock_count hwclock_sample_count(const struct hwclock_sample *sample,
					  size_t index)
{
	struct hwclock_count count;

	memcpy(&count,
	       (const char *)sample->counts +
		       index * count_size(sample->evsel->attr.read_format),
	       sizeof(count));
	return count;
}

static void skip_simd_regs(struct perfdata_bytes *bytes)
{
	uint64_t nr_vectors = bytes_u64(bytes), vector_words = bytes_u64(bytes);
	uint64_t nr_masks = bytes_u64(bytes), mask_words = bytes_u64(bytes);

	/* The attr has 16 bits for each width. */
	bytes_take_array(bytes, nr_vectors, (uint16_t)vector_words * WORD);
	bytes_take_array(bytes, nr_masks, (uint16_t)mask_words * WORD);
}

/* NULL if the sample has none. */
static const void *take_regs(struct perfdata_bytes *bytes, uint64_t mask,
			     uint8_t *kind)
{
	uint64_t abi = bytes_u64(bytes);
	const void *regs = abi != PERF_SAMPLE_REGS_ABI_NONE ?
				   bytes_take(bytes, count_bits(mask) * WORD) :
				   NULL;

	if (abi & PERFDATA_REGS_ABI_SIMD)
		skip_simd_regs(bytes);
	*kind = abi & ~PERFDATA_REGS_ABI_SIMD;
	return regs;
}

static void take_stack(struct perfdata_bytes *bytes,
		       struct hwclock_sample *sample)
{
	uint64_t size = bytes_u64(bytes);

	if (!size)
		return;
	sample->user_stack = bytes_take(bytes, size);
	sample->user_stack_size = min_u64(bytes_u64(bytes), size);
}

static inline void take_chain(struct perfdata_bytes *bytes,
			      struct hwclock_sample *sample)
{
	uint64_t length = bytes_u64(bytes);

	sample->chain = bytes_take_array(bytes, length, WORD);
	sample->chain_length = sample->chain ? length : 0;
}

static inline void take_chain_and_raw(struct perfdata_bytes *bytes,
				      uint64_t type,
				      struct hwclock_sample *sample)
{
	if (type & PERF_SAMPLE_CALLCHAIN)
		take_chain(bytes, sample);
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = bytes_u32(bytes);
		sample->raw = bytes_take(bytes, sample->raw_size);
	}
}

/* From the counts to the branches, whose number it gives. */
static uint64_t take_middle(struct perfdata_bytes *bytes,
			    const struct perf_event_attr *attr,
			    struct hwclock_sample *sample)
{
	uint64_t type = attr->sample_type, nr_branches = 0;

	if (type & PERF_SAMPLE_READ)
		take_counts(bytes, attr->read_format, sample);
	take_chain_and_raw(bytes, type, sample);
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		nr_branches = bytes_u64(bytes);
		skip_words(bytes, attr->branch_sample_type &
					  PERF_SAMPLE_BRANCH_HW_INDEX);
		bytes_take_array(bytes, nr_branches, BRANCH_SIZE);
	}
	return nr_branches;
}

static void take_tail(struct perfdata_bytes *bytes,
		      const struct perf_event_attr *attr,
		      struct hwclock_sample *sample)
{
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_regs = take_regs(bytes, attr->sample_regs_user,
					      &sample->user_abi);
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(bytes, sample);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		bytes_u64(bytes);
	skip_words(bytes,
		   type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(bytes, attr->sample_regs_intr, &(uint8_t){ 0 });
	skip_words(bytes, type & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
				  PERF_SAMPLE_DATA_PAGE_SIZE |
				  PERF_SAMPLE_CODE_PAGE_SIZE));
	if (type & PERF_SAMPLE_AUX) {
		uint64_t size = bytes_u64(bytes);

		sample->aux = bytes_take(bytes, size);
		sample->aux_size = size;
	}
}

/*
 * When one event of a group asks for branch counters, all of its events get
 * them. Files need not say which those are, but the sample's size tells.
 */
static bool has_branch_counters(struct perfdata_bytes bytes,
				struct hwclock_sample sample, uint64_t count)
{
	const struct perf_event_attr *attr = &sample.evsel->attr;

	if (attr->branch_sample_type & PERFDATA_BRANCH_COUNTERS)
		return true;
	bytes_take(&bytes, count * WORD);
	take_tail(&bytes, attr, &sample);
	return !bytes.overrun && !bytes.left;
}

/*
 * A sample of "perf record --off-cpu" is written from another task, or by perf
 * itself. The one that slept is in the raw data, with a call chain.
 */
static bool take_off_cpu(struct hwclock_sample *sample)
{
	struct perfdata_bytes raw = { .at = sample->raw,
				      .left = sample->raw_size };

	sample->pid = bytes_u32(&raw);
	sample->tid = bytes_u32(&raw);
	sample->period = bytes_u64(&raw);
	take_chain(&raw, sample);
	if (sample->chain_length > 1)
		memcpy(&sample->ip, (const char *)sample->chain + WORD, WORD);
	return !raw.overrun;
}

/* All that follows the period. @bytes is a copy, so that the caller's can stay in registers. */
static __attribute__((noinline)) bool
parse_rest(const struct hwclock_perfdata *file,
	   const struct hwclock_record *record, struct perfdata_bytes bytes,
	   struct hwclock_sample *sample)
{
	const struct perf_event_attr *attr = &sample->evsel->attr;
	uint64_t nr_branches = take_middle(&bytes, attr, sample);

	if (file->priv->branch_counters &&
	    has_branch_counters(bytes, *sample, nr_branches))
		bytes_take(&bytes, nr_branches * WORD);
	take_tail(&bytes, attr, sample);
	if (sample->aux)
		sample->aux_pos = record->pos + ((const char *)sample->aux -
						 (const char *)record->header);
	return !bytes.overrun;
}

static bool parse_sample(const struct hwclock_perfdata *file,
			 const struct hwclock_record *record,
			 struct hwclock_sample *sample)
{
	const struct perf_event_header *header = record->header;
	struct perfdata_bytes bytes = {
		.at = (const char *)(header + 1),
		.left = header->size - sizeof(*header),
	};
	uint64_t type = sample->evsel->attr.sample_type;

	sample->fields = type;
	sample->in_guest = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) >=
			   PERF_RECORD_MISC_GUEST_KERNEL;
	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = bytes_u64(&bytes);
	if (type & PERF_SAMPLE_IP)
		sample->ip = bytes_u64(&bytes);
	take_common(&bytes, type, header, sample);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = bytes_u64(&bytes);
	if (!(type & ~(uint64_t)HEAD_FIELDS))
		return !bytes.overrun;
	if (!(type & ~(uint64_t)USUAL_FIELDS))
		take_chain_and_raw(&bytes, type, sample);
	else if (!parse_rest(file, record, bytes, sample))
		return false;
	return !bytes.overrun &&
	       (!sample->evsel->off_cpu || take_off_cpu(sample));
}

int hwclock_sample_parse(const struct hwclock_perfdata *file,
			 const struct hwclock_record *record,
			 struct hwclock_sample *sample)
{
	static const struct hwclock_sample none = {
		.pid = -1,
		.tid = -1,
		.cpu = -1,
	};
	const struct perf_event_header *header = record->header;
	const struct hwclock_evsel *evsel;
	bool is_sample = header->type == PERF_RECORD_SAMPLE;

	*sample = none;
	sample->body_size = header->size;
	if (header->type >= PERFDATA_RECORD_USER_START)
		return 0;
	evsel = find_evsel(file, header);
	if (!evsel)
		return bad_record(file, record, "has the ID of no event");
	if (!is_sample && !evsel->attr.sample_id_all)
		return 0;
	sample->evsel = evsel;
	if (is_sample ? parse_sample(file, record, sample) :
			parse_sample_id(header, sample))
		return 0;
	*sample = none;
	return bad_record(file, record, "is too short for its event's fields");
}
