/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Write indented JSON as it is produced. Common JSON libraries keep numbers as
 * doubles or signed integers, which would round TSC values.
 *
 *	struct json json = { .out = stdout };
 *
 *	json_begin_object(&json, NULL);
 *	json_u64(&json, "tsc", tsc);
 *	json_end_object(&json);
 *
 * @key is NULL for the outermost value and inside an array.
 */
#ifndef HWCLOCK_JSON_H
#define HWCLOCK_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
	FILE *out;
	int depth;
	bool after_value; /* the open object or array is not empty */
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_u64(struct json *json, const char *key, uint64_t value);
void json_i64(struct json *json, const char *key, int64_t value);
/* @value when it is @known, or else null. */
void json_u64_or_null(struct json *json, const char *key, uint64_t value,
		      bool known);
/* Infinities and NaN are null. */
void json_double(struct json *json, const char *key, double value,
		 int decimals);
/* NULL is null, and a byte that is not UTF-8 becomes U+FFFD. */
void json_string(struct json *json, const char *key, const char *value);

#endif /* HWCLOCK_JSON_H */
