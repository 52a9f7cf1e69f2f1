// SPDX-License-Identifier: GPL-2.0
/* Users' text in a terminal, in CSV and in JSON. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "../../perf-hwclock/json.h"
#include "../../perf-hwclock/text.h"
#include "base/util.h"

typedef size_t escape_fn(char *buf, size_t size, const char *text);

static void expect(escape_fn *escape, const char *text, const char *escaped)
{
	char buf[128];

	assert_int_equal(escape(buf, TEXT_ESCAPED_SIZE(strlen(text)), text),
			 strlen(escaped));
	assert_string_equal(buf, escaped);
}

static void terminal(void **state __maybe_unused)
{
	expect(text_escape, "é€😀 a\\b", "é€😀 a\\b");
	expect(text_escape, "\033[2J\n\t\r\177", "\\x1b[2J\\n\\t\\r\\x7f");
	expect(text_escape, "\xc2\x9b\x9b", "\\xc2\\x9b\\x9b");
	expect(text_escape, "\xe2\x80\xa8", "\\xe2\\x80\\xa8");
	/* Overlong, a surrogate, past U+10FFFF, and cut short. */
	expect(text_escape, "\xc0\x9b", "\\xc0\\x9b");
	expect(text_escape, "\xed\xa0\x80", "\\xed\\xa0\\x80");
	expect(text_escape, "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80");
	expect(text_escape, "a\xe2\x82", "a\\xe2\\x82");
	assert_int_equal(text_width("é\033"), 5);
}

static void csv(void **state __maybe_unused)
{
	expect(text_escape_csv, "", "");
	expect(text_escape_csv, "cpu-clock", "cpu-clock");
	expect(text_escape_csv, "a,\"b\"", "\"a,\"\"b\"\"\"");
	expect(text_escape_csv, "a;=1", "\"a;=1\"");
	expect(text_escape_csv, "=1+1", "\"'=1+1\"");
	expect(text_escape_csv, " @x", "\"' @x\"");
	expect(text_escape_csv, "-2", "\"'-2\"");
	expect(text_escape_csv, "\t=1\n", "\\t=1\\n");
}

static void small_buffers(void **state __maybe_unused)
{
	char buf[16];

	assert_int_equal(text_escape(buf, 4, "aé€"), 3);
	assert_string_equal(buf, "aé");
	assert_int_equal(text_escape_csv(buf, 6, "a,\"b"), 4);
	assert_string_equal(buf, "\"a,\"");
	for (size_t size = 0; size < sizeof(buf); size++) {
		memset(buf, 'X', sizeof(buf));
		text_escape_csv(buf, size, "=\"\033é\"\"\"\"\"\"");
		assert_int_equal(buf[size], 'X');
	}
}

static void json(void **state __maybe_unused)
{
	char *text = NULL;
	size_t size;
	struct json out = { .out = open_memstream(&text, &size) };

	json_begin_object(&out, NULL);
	json_string(&out, "\"", "é\\\n\xc2\x9b\xff");
	json_begin_array(&out, "a");
	json_u64(&out, NULL, UINT64_MAX);
	json_i64(&out, NULL, INT64_MIN);
	json_double(&out, NULL, NAN, 1);
	json_begin_object(&out, NULL);
	json_end_object(&out);
	json_end_array(&out);
	json_u64_or_null(&out, "b", 1, false);
	json_end_object(&out);
	fclose(out.out);

	assert_string_equal(text,
			    "{\n"
			    "  \"\\\"\": \"é\\\\\\u000a\\u009b\\ufffd\",\n"
			    "  \"a\": [\n"
			    "    18446744073709551615,\n"
			    "    -9223372036854775808,\n"
			    "    null,\n"
			    "    {}\n"
			    "  ],\n"
			    "  \"b\": null\n"
			    "}\n");
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(terminal),
		cmocka_unit_test(csv),
		cmocka_unit_test(small_buffers),
		cmocka_unit_test(json),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
