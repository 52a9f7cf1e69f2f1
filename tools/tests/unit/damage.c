// SPDX-License-Identifier: GPL-2.0
/* A sound file is read whole, and damage makes only its own stretch unknown. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../support/pt-core.h"
#include "../support/pt-file.h"
#include "timeline/recording.h"

#include <cmocka.h>

#define WORD sizeof(uint64_t)
#define SEEDS 300
#define RECORDS 60
#define MAX_WORDS 40

#define ROUNDS 40
#define ROUND_TICKS 1000ULL
#define PER_ROUND 10
#define BUSY_CPU 0
#define QUIET_CPU 1

static int fd;
static char path[32];

static struct hwclock_recording *open_recording(void)
{
	const struct hwclock_timeline_opts opts = { .sz = sizeof(opts) };
	struct hwclock_recording *recording;

	assert_int_equal(hwclock_recording_open(&recording, path, &opts), 0);
	return recording;
}

static uint64_t header_word(uint32_t type, uint64_t words)
{
	return (words * WORD) << 48 | type;
}

/*
 * Words that look like record headers. Their sizes lead to each other, to the
 * payload's end, or past it to where the next records may start.
 */
static size_t make_payload(uint64_t *random, uint64_t words[MAX_WORDS])
{
	size_t count = random_below(random, MAX_WORDS);

	for (size_t i = 0; i < count; i++) {
		const uint64_t sizes[] = { 1, 1, 1 + random_below(random, 4),
					   count - i,
					   count - i +
						   random_below(random, 12) };

		words[i] = header_word(
			1 + random_below(random, PERF_RECORD_MAX),
			sizes[random_below(random, ARRAY_SIZE(sizes))]);
	}
	return count * WORD;
}

static void write_record(struct pt_file *file, uint64_t *random,
			 struct pt_place place)
{
	/* Those of a later kernel or perf are as sound as any. */
	const uint32_t new_types[] = { 31, 40, PERFDATA_RECORD_TYPES + 1 };
	uint64_t words[MAX_WORDS];
	size_t size = make_payload(random, words);

	switch (random_below(random, 5)) {
	case 0:
		pt_file_record(
			file, place,
			new_types[random_below(random, ARRAY_SIZE(new_types))],
			0, words, size);
		break;
	case 1: /* with a flag that has no meaning yet */
		pt_file_record(file, place, PERF_RECORD_CGROUP, 1 << 8, words,
			       size);
		break;
	case 2:
		pt_file_auxtrace(file, place, 0, words, size);
		break;
	default:
		pt_file_sample(file, place, words, size);
	}
}

static uint64_t count_records(const struct hwclock_perfdata *file)
{
	struct hwclock_cursor cursor;
	struct hwclock_record record;
	uint64_t count = 0;

	hwclock_cursor_init(&cursor, file, 0, file->size);
	while (!hwclock_cursor_next(&cursor, &record))
		count++;
	hwclock_cursor_close(&cursor);
	return count;
}

/* Gives the number of records that are read, with those of the file's start. */
static uint64_t write_and_read(uint64_t seed, int nr_records)
{
	struct pt_file file = PT_FILE_DEFAULTS;
	struct hwclock_perfdata *data;
	uint64_t count;

	file.aux_samples = true;
	pt_file_begin(&file, path);
	for (int i = 0; i < nr_records; i++)
		write_record(&file, &seed, (struct pt_place){ 0, 1, 1000 + i });
	pt_file_end(&file);

	assert_int_equal(hwclock_perfdata_open(path, NULL, &data), 0);
	assert_false(data->damaged);
	count = count_records(data);
	hwclock_perfdata_close(data);
	return count;
}

static void no_payload_loses_a_record(void **state __maybe_unused)
{
	uint64_t at_start = write_and_read(0, 0);

	for (uint64_t seed = 1; seed <= SEEDS; seed++)
		assert_int_equal(write_and_read(seed, RECORDS),
				 at_start + RECORDS);
}

enum damage {
	NO_SIZE,
	TOO_SHORT_FOR_TYPE,
	TOO_SHORT_FOR_FIELDS,
	UNKNOWN_ID,
	NR_DAMAGES
};

static void write_damaged(struct pt_file *file, enum damage damage)
{
	const uint64_t records[][6] = {
		[NO_SIZE] = { header_word(PERF_RECORD_SAMPLE, 0) },
		[TOO_SHORT_FOR_TYPE] = { header_word(PERF_RECORD_FORK, 1) },
		[TOO_SHORT_FOR_FIELDS] = { header_word(PERF_RECORD_SAMPLE, 1) },
		[UNKNOWN_ID] = { header_word(PERF_RECORD_SAMPLE, 6), 999 },
	};
	size_t size = max_u64(records[damage][0] >> 48, WORD);

	assert_int_equal(
		hwclock_writer_write(file->writer, records[damage], size), 0);
}

/* The time of the busy CPU's record @index of round @round. */
static uint64_t time_in(int round, int index)
{
	return (round + 1) * ROUND_TICKS + index * (ROUND_TICKS / PER_ROUND);
}

/*
 * The quiet CPU has records only in the first and the last round. Damage takes
 * the place of the busy CPU's record 5 in rounds 10 and 30.
 */
static void write_rounds(enum damage damage)
{
	struct pt_file file = PT_FILE_DEFAULTS;

	file.info.conv = (struct hwclock_conv){ .mult = 1 };
	pt_file_begin(&file, path);
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < PER_ROUND; i++) {
			struct pt_place place = { BUSY_CPU, 1,
						  time_in(round, i) };

			if (damage != NR_DAMAGES && round % 20 == 10 && i == 5)
				write_damaged(&file, damage);
			else
				pt_file_sample(&file, place, NULL, 0);
		}
		if (round == 0 || round == ROUNDS - 1)
			pt_file_sample(&file,
				       (struct pt_place){ QUIET_CPU, 2,
							  time_in(round, 0) },
				       NULL, 0);
		pt_file_round(&file);
	}
	pt_file_end(&file);
}

/* After @from, the first stretch in which @cpu lacks records is @start to @end. */
static void lacks_records(const struct hwclock_recording *recording,
			  int32_t cpu, uint64_t from, uint64_t start,
			  uint64_t end)
{
	const struct losses *losses = &recording->losses;

	assert_int_equal(hwclock_losses_first(losses, cpu, from, UINT64_MAX),
			 start);
	for (uint64_t time = start; time <= end; time++)
		assert_int_equal(hwclock_losses_first(losses, cpu, time,
						      time + 1),
				 time < end ? time : time + 1);
}

static void only_the_damaged_stretch_is_unknown(void **state __maybe_unused)
{
	for (enum damage damage = 0; damage < NR_DAMAGES; damage++) {
		struct hwclock_recording *recording;

		write_rounds(damage);
		recording = open_recording();
		for (int round = 10; round < ROUNDS; round += 20) {
			uint64_t from = time_in(round - 10, 0);
			uint64_t start = time_in(round - 2, PER_ROUND - 1);
			uint64_t end = time_in(round + 2, 0);

			lacks_records(recording, BUSY_CPU, from,
				      time_in(round, 4), time_in(round, 6));
			lacks_records(recording, QUIET_CPU, from, start, end);
			lacks_records(recording, LOSS_ANY_CPU, from, start,
				      end);
		}
		hwclock_recording_close(recording);
	}
}

static void a_cut_makes_the_last_rounds_unknown(void **state __maybe_unused)
{
	const size_t sample_size = 6 * WORD;
	const size_t round_size = PER_ROUND * sample_size + WORD;
	struct hwclock_recording *recording;
	struct perfdata_header header;

	write_rounds(NR_DAMAGES);
	recording = open_recording();
	assert_int_equal(hwclock_losses_first(&recording->losses, LOSS_ANY_CPU,
					      0, UINT64_MAX),
			 UINT64_MAX);
	hwclock_recording_close(recording);

	/* Keep the first half of the round before the last. */
	assert_int_equal(pread(fd, &header, sizeof(header), 0), sizeof(header));
	assert_int_equal(ftruncate(fd,
				   header.data.offset + header.data.size -
					   2 * round_size +
					   (PER_ROUND / 2 - 1) * sample_size),
			 0);
	recording = open_recording();
	assert_int_equal(hwclock_losses_first(&recording->losses, BUSY_CPU, 0,
					      UINT64_MAX),
			 time_in(ROUNDS - 2, PER_ROUND / 2 - 1));
	assert_int_equal(hwclock_losses_first(&recording->losses, QUIET_CPU, 0,
					      UINT64_MAX),
			 time_in(ROUNDS - 4, PER_ROUND - 1));
	hwclock_recording_close(recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_payload_loses_a_record),
		cmocka_unit_test(only_the_damaged_stretch_is_unknown),
		cmocka_unit_test(a_cut_makes_the_last_rounds_unknown),
	};

	fd = memfd_create("recording", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
