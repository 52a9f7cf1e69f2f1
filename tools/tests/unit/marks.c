// SPDX-License-Identifier: GPL-2.0
/* The order of marks, and the cause given for those outside a recording. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "perf-hwclock/marks.h"
#include "base/util.h"

/* One second on a 2 GHz machine that has been up for 1000 s. */
#define FIRST 2000000000000ULL
#define LAST 2002000000000ULL
static const struct hwclock_conv conv = { .mult = 1, .shift = 1 };

#define WARNING_MAX 512

static struct hwclock_marks *load(const char *text)
{
	int fd = memfd_create("marks", 0);
	struct hwclock_marks *marks;
	char path[32];

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_int_equal(hwclock_marks_load(&marks, path, NULL, NULL), 0);
	close(fd);
	return marks;
}

static void keep_warning(void *context, const char *message)
{
	snprintf(context, WARNING_MAX, "%s", message);
}

static void expect_outside(const char *text, size_t count, const char *words)
{
	struct hwclock_marks *marks = load(text);
	char warning[WARNING_MAX] = "";

	assert_int_equal(hwclock_marks_check(marks, FIRST, LAST, &conv,
					     keep_warning, warning),
			 count);
	if (count ? !strstr(warning, words) : *warning)
		fail_msg("expected '%s' and got '%s'", words, warning);
	hwclock_marks_free(marks);
}

static void outer_spans_come_first(void **state __maybe_unused)
{
	static const uint32_t lines[] = { 6, 4, 3, 5, 2 };
	struct hwclock_marks *marks =
		load("tsc,end,name\n5,,b\n5,6,a\n5,9,b\n5,,a\n4,,c\n");

	assert_int_equal(hwclock_marks_count(marks), ARRAY_SIZE(lines));
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		assert_int_equal(hwclock_marks_get(marks, i)->line, lines[i]);
	assert_null(hwclock_marks_get(marks, ARRAY_SIZE(lines)));
	assert_int_equal(hwclock_marks_get(marks, 1)->name_id,
			 hwclock_marks_get(marks, 4)->name_id);
	assert_int_not_equal(hwclock_marks_get(marks, 1)->name_id,
			     hwclock_marks_get(marks, 2)->name_id);
	hwclock_marks_free(marks);
}

static void edges_are_inside(void **state __maybe_unused)
{
	expect_outside("tsc,end,name\n2000000000000,,a\n2002000000000,,b\n"
		       "1,2000000000000,c\n1,9000000000000,d\n",
		       0, "");
}

static void causes(void **state __maybe_unused)
{
	expect_outside("tsc,name\n1000500000000,a\n", 1,
		       "look like nanoseconds, but");
	expect_outside("tsc,name\n1766000000000000000,a\n", 1, "wall-clock");
	expect_outside("tsc,name\n77000000000000,a\n", 1, "another boot");
	expect_outside("tsc,name\n2001000000000,a\n2003000000000,b\n", 1,
		       "(line 3 is 0.500000 s after it): the program");
	expect_outside("tsc,name\n1996000000000,a\n1999999999999,b\n", 2,
		       "(line 2 is 2.000000 s before it): they may");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(outer_spans_come_first),
		cmocka_unit_test(edges_are_inside),
		cmocka_unit_test(causes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
