// SPDX-License-Identifier: GPL-2.0
/* The time base, AUXTRACE_INFO, cursors and perf's configuration files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <cmocka.h>

#include "../support/pipe-records.h"
#include "perfdata/config.h"
#include "perfdata/pt-info.h"
#include "perfdata/reader.h"
#include "perfdata/timebase.h"

#define TEST(name) static void name(void **state __maybe_unused)

static void add(struct hwclock_timebase *base, uint64_t zero, uint32_t mult,
		uint32_t shift, uint64_t from)
{
	struct hwclock_conv conv = { zero, mult, shift };

	assert_int_equal(hwclock_timebase_add(base, &conv, from), 0);
}

TEST(each_piece_has_its_stretch)
{
	struct hwclock_timebase base = { 0 };

	add(&base, 7, 7, 0, 0);
	add(&base, 0, 1, 1, 0); /* replaces the one before */
	add(&base, 250, 1, 2, 1000);
	add(&base, 0, 0, 0, 1500); /* unusable */
	add(&base, -1250, 1, 0, 2000);
	assert_int_equal(base.nr_pieces, 3);
	assert_int_equal(hwclock_ticks_to_ns(&base, 998), 499);
	assert_int_equal(hwclock_ticks_to_ns(&base, 1600), 650);
	assert_int_equal(hwclock_ticks_to_ns(&base, 3000), 1750);
	for (uint64_t ns = 1; ns < 2000; ns++)
		assert_int_equal(hwclock_ticks_to_ns(
					 &base, hwclock_ns_to_ticks(&base, ns)),
				 ns);
	hwclock_timebase_free(&base);
}

TEST(a_correction_keeps_the_order)
{
	struct hwclock_timebase base = { 0 };

	add(&base, 0, 1, 1, 0);
	add(&base, 30, 1, 1, 1000);
	for (uint64_t ns = 490; ns < 540; ns++)
		assert_true(hwclock_ns_to_ticks(&base, ns) <=
			    hwclock_ns_to_ticks(&base, ns + 1));
	assert_int_equal(hwclock_ns_to_ticks(&base, 531), 1002);
	hwclock_timebase_free(&base);
}

TEST(early_times_do_not_wrap)
{
	struct hwclock_timebase base = { 0 };

	add(&base, -1000, 1, 1, 0);
	assert_int_equal(hwclock_ns_to_ticks(&base, 0), 0);
	assert_int_equal(hwclock_ns_to_ticks(&base, 1), 2002);
	assert_int_equal(hwclock_ticks_to_ns(&base, 10), 0);
	add(&base, 1000, 1, 1, 0);
	assert_int_equal(hwclock_ns_to_ticks(&base, 999), 0);
	assert_int_equal(hwclock_ticks_to_ns(&base, 0), 0);
	hwclock_timebase_free(&base);
}

TEST(words_follow_the_filter)
{
	/* A multiple of 8 long, so that its terminator takes another word. */
	struct hwclock_pt_info got, info = {
		.conv = { .mult = 1 },
		.filter = "filter main @ ab",
		.cap_event_trace = true,
		.ns_shift = 31,
		.ns_mult = 12345,
	};
	struct perfdata_auxtrace_info *record = hwclock_pt_info_build(&info);

	assert_int_equal(record->header.size, 16 + (20 + 3) * 8);
	assert_int_equal(record->words[16], 16);
	assert_int_equal(record->words[22], 12345);

	assert_int_equal(hwclock_pt_info_parse(record, true, &got), 0);
	assert_string_equal(got.filter, info.filter);
	assert_true(got.cap_event_trace);
	assert_int_equal(got.ns_shift, 31);
	assert_int_equal(got.ns_mult, 12345);

	assert_int_equal(hwclock_pt_info_parse(record, false, &got), 0);
	assert_int_equal(got.ns_mult, 1);

	record->words[16] = UINT64_MAX;
	assert_int_equal(hwclock_pt_info_parse(record, true, &got),
			 HWCLOCK_EDATA);
	free(record);
}

TEST(a_cursor_goes_back_over_records_of_odd_sizes)
{
	uint64_t positions[3000], body[8];
	struct hwclock_perfdata *file;
	struct hwclock_cursor cursor;
	struct hwclock_record got;
	char path[32];

	out = tmpfile();
	put(WORDS(PERFDATA_MAGIC, PERFDATA_PIPE_HEADER_SIZE));
	event(cpu_clock(0), 1);
	for (size_t i = 0; i < ARRAY_SIZE(positions); i++) {
		memset(body, (int)i, sizeof(body));
		record(PERFDATA_RECORD_BUILD_ID, body, i % 40 < 38 ? 48 : 52);
	}
	fflush(out);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(out));
	assert_int_equal(
		hwclock_perfdata_open(path, &(struct hwclock_perfdata_opts){},
				      &file),
		0);
	hwclock_cursor_init(&cursor, file, 0, file->size);
	assert_int_equal(hwclock_cursor_next(&cursor, &got), 0);
	for (size_t i = 0; i < ARRAY_SIZE(positions); i++) {
		positions[i] = cursor.pos;
		for (size_t at = i - i % 7; at <= i; at++) {
			hwclock_cursor_seek(&cursor, positions[at], file->size);
			assert_int_equal(hwclock_cursor_next(&cursor, &got), 0);
			memset(body, (int)at, sizeof(body));
			assert_int_equal(got.header->type,
					 PERFDATA_RECORD_BUILD_ID);
			assert_memory_equal(got.header + 1, body, 48);
		}
	}
	hwclock_cursor_close(&cursor);
	hwclock_perfdata_close(file);
	fclose(out);
}

static int read_config(const char *text, struct hwclock_pt_config *config)
{
	int fd = memfd_create("perfconfig", 0), err;
	char path[32];

	assert_true(dprintf(fd, "%s", text) >= 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	setenv("PERF_CONFIG", path, 1);
	err = hwclock_pt_config_read(config);
	unsetenv("PERF_CONFIG");
	close(fd);
	return err;
}

TEST(config_as_people_write_it)
{
	static const char *const texts[] = {
		"[intel-pt]\n\ttsc_art_ratio = 308:2\n\tmax_nonturbo_ratio = 37\n",
		"\xef\xbb\xbf[Intel-PT]\r\ntsc_art_ratio=308:2\r\nmax_nonturbo_ratio=0x25",
		"[intel-pt] max_nonturbo_ratio = 37 # host\ntsc_art_ratio = \"308:2\" ;\n",
		("[intel-pt]\ntsc_art_ratio=1:1\n#max_nonturbo_ratio=x\nmax_nonturbo_ratio=37\n"
		 "[intel-pt]\ntsc_art_ratio=308:2\n[other]\ntsc_art_ratio=5:5\n"),
	};
	struct hwclock_pt_config config;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		assert_int_equal(read_config(texts[i], &config), 0);
		assert_int_equal(config.tsc_ctc_n, 308);
		assert_int_equal(config.tsc_ctc_d, 2);
		assert_int_equal(config.max_nonturbo_ratio, 37);
	}
}

TEST(malformed_config_names_the_variable)
{
	static const char *const lines[] = {
		"tsc_art_ratio = 308",		"tsc_art_ratio = 308:0",
		"tsc_art_ratio = 3:2:1",	"tsc_art_ratio = -3:2",
		"tsc_art_ratio = 4294967296:1", "tsc_art_ratio",
		"max_nonturbo_ratio = 256",	"max_nonturbo_ratio = 2.6",
	};
	struct hwclock_pt_config config;
	char text[80];

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		snprintf(text, sizeof(text), "[intel-pt]\n%s\n", lines[i]);
		assert_int_equal(read_config(text, &config), HWCLOCK_EDATA);
		snprintf(text, sizeof(text), ":2: intel-pt.%.*s is",
			 (int)strcspn(lines[i], " "), lines[i]);
		assert_non_null(strstr(hwclock_error(), text));
	}
}

TEST(config_in_the_home_directory)
{
	char home[] = "/tmp/perfconfig-XXXXXX", path[64];
	struct hwclock_pt_config with, without;
	FILE *file;

	assert_non_null(mkdtemp(home));
	snprintf(path, sizeof(path), "%s/.perfconfig", home);
	file = fopen(path, "w");
	assert_non_null(file);
	fputs("[intel-pt]\nmax_nonturbo_ratio = 26\n", file);
	fclose(file);

	setenv("HOME", home, 1);
	setenv("PERF_CONFIG_NOSYSTEM", "1", 1);
	setenv("PERF_CONFIG_NOGLOBAL", "false", 1);
	assert_int_equal(hwclock_pt_config_read(&with), 0);
	setenv("PERF_CONFIG_NOGLOBAL", "yes", 1);
	assert_int_equal(hwclock_pt_config_read(&without), 0);
	unlink(path);
	rmdir(home);
	assert_int_equal(with.max_nonturbo_ratio, 26);
	assert_int_equal(without.max_nonturbo_ratio, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_piece_has_its_stretch),
		cmocka_unit_test(a_correction_keeps_the_order),
		cmocka_unit_test(early_times_do_not_wrap),
		cmocka_unit_test(words_follow_the_filter),
		cmocka_unit_test(a_cursor_goes_back_over_records_of_odd_sizes),
		cmocka_unit_test(config_as_people_write_it),
		cmocka_unit_test(malformed_config_names_the_variable),
		cmocka_unit_test(config_in_the_home_directory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
