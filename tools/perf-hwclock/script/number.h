/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers as text. A trace has a row for every few bytes, and printf() would
 * take ten times as long as decoding it. Each function gives the end of what it
 * wrote, and may scribble on up to NUMBER_MAX bytes.
 */
#ifndef HWCLOCK_SCRIPT_NUMBER_H
#define HWCLOCK_SCRIPT_NUMBER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define NUMBER_MAX 32
#define EIGHT_DIGITS 100000000
#define ASCII_ZEROS 0x3030303030303030ULL

/* One digit in each byte, the first lowest, by halving all groups at once. */
static inline uint64_t eight_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007f;
	uint64_t twos = high | (fours - high * 100) << 16;

	high = (twos * 103 >> 10) & 0x000f000f000f000f;
	return high | (twos - high * 10) << 8;
}

static inline char *put_eight(char *at, uint32_t value)
{
	uint64_t text = eight_digits(value) | ASCII_ZEROS;

	memcpy(at, &text, sizeof(text));
	return at + 8;
}

static inline char *put_short(char *at, uint32_t value)
{
	uint64_t digits = eight_digits(value);
	unsigned int zeros = __builtin_ctzll(digits | 1ULL << 56) / 8;
	uint64_t text = (digits | ASCII_ZEROS) >> 8 * zeros;

	memcpy(at, &text, sizeof(text));
	return at + 8 - zeros;
}

static inline char *put_decimal(char *at, uint64_t value)
{
	uint64_t high = value / EIGHT_DIGITS;

	if (!high)
		return put_short(at, value);
	if (high < EIGHT_DIGITS)
		at = put_short(at, high);
	else
		at = put_eight(put_short(at, high / EIGHT_DIGITS),
			       high % EIGHT_DIGITS);
	return put_eight(at, value % EIGHT_DIGITS);
}

typedef char sixteen_bytes __attribute__((vector_size(16)));

/* A number that is ready to be stored: @head, then @tail, up to @size. */
struct digits {
	sixteen_bytes head;
	uint32_t tail;
	uint32_t head_size, size;
};

/* Remembers all but the last four digits of a column that changes slowly. */
struct column {
	uint64_t base, range; /* the range is 0 at first */
	struct digits digits;
};

static inline void refill_column(struct column *column, uint64_t value)
{
	bool has_tail = value >= 10000;
	char text[NUMBER_MAX] = "";

	column->base = has_tail ? value - value % 10000 : value;
	column->range = has_tail && value < UINT64_MAX - 20000 ? 10000 : 0;
	column->digits.head_size =
		put_decimal(text, has_tail ? value / 10000 : value) - text;
	column->digits.size = column->digits.head_size + (has_tail ? 4 : 0);
	memcpy(&column->digits.head, text, sizeof(column->digits.head));
}

static inline struct digits column_digits(struct column *column, bool known,
					  uint64_t value)
{
	struct digits digits = {};
	uint32_t low, twos, tens;

	if (!known)
		return digits;
	if (__builtin_expect(value - column->base >= column->range, 0))
		refill_column(column, value);
	low = value - column->base;
	twos = low / 100 | low % 100 << 16;
	tens = (twos * 103 >> 10) & 0x000f000f;
	digits = column->digits;
	digits.tail = tens | (twos - tens * 10) << 8 | (uint32_t)ASCII_ZEROS;
	return digits;
}

static inline char *put_digits(char *at, struct digits digits)
{
	memcpy(at, &digits.head, sizeof(digits.head));
	memcpy(at + digits.head_size, &digits.tail, sizeof(digits.tail));
	return at + digits.size;
}

static inline char *put_hex(char *at, uint64_t value)
{
	*at++ = '0';
	*at++ = 'x';
	for (int shift = (63 - __builtin_clzll(value | 1)) / 4 * 4; shift >= 0;
	     shift -= 4)
		*at++ = "0123456789abcdef"[value >> shift & 15];
	return at;
}

#endif /* HWCLOCK_SCRIPT_NUMBER_H */
