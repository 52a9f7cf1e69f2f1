// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>

#include "json.h"
#include "text.h"

static void put_string(FILE *out, const char *text)
{
	putc('"', out);
	while (*text) {
		uint32_t code;
		size_t len = text_decode(text, &code);

		if (code == TEXT_INVALID)
			fputs("\\ufffd", out);
		else if (text_is_control(code))
			fprintf(out, "\\u%04" PRIx32, code);
		else if (code == '"' || code == '\\')
			fprintf(out, "\\%c", *text);
		else
			fwrite(text, 1, len, out);
		text += len;
	}
	putc('"', out);
}

static void new_line(struct json *json)
{
	fprintf(json->out, "\n%*s", 2 * json->depth, "");
}

static void begin_value(struct json *json, const char *key)
{
	if (json->depth) {
		if (json->after_value)
			putc(',', json->out);
		new_line(json);
	}
	if (key) {
		put_string(json->out, key);
		fputs(": ", json->out);
	}
	json->after_value = true;
}

static void begin_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc(bracket, json->out);
	json->depth++;
	json->after_value = false;
}

static void end_container(struct json *json, char bracket)
{
	json->depth--;
	if (json->after_value)
		new_line(json);
	putc(bracket, json->out);
	json->after_value = true;
	if (!json->depth)
		putc('\n', json->out);
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

void json_null(struct json *json, const char *key)
{
	begin_value(json, key);
	fputs("null", json->out);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->out);
}

void json_u64(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

void json_i64(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRId64, value);
}

void json_u64_or_null(struct json *json, const char *key, uint64_t value,
		      bool known)
{
	if (known)
		json_u64(json, key, value);
	else
		json_null(json, key);
}

void json_double(struct json *json, const char *key, double value, int decimals)
{
	if (!isfinite(value)) {
		json_null(json, key);
		return;
	}
	begin_value(json, key);
	fprintf(json->out, "%.*f", decimals, value);
}

void json_string(struct json *json, const char *key, const char *value)
{
	if (!value) {
		json_null(json, key);
		return;
	}
	begin_value(json, key);
	put_string(json->out, value);
}
