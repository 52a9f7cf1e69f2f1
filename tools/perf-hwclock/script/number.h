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
#define TAIL_DIGITS 4
#define TAIL_RANGE 10000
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

/* Remembers all but the last four digits of a column that changes slowly. */
struct column {
	uint64_t base, range; /* the range is 0 at first */
	size_t size;
	char head[16];
};

struct tails {
	char text[TAIL_RANGE][TAIL_DIGITS];
};

static inline void make_tails(struct tails *tails)
{
	for (int i = 0; i < TAIL_RANGE; i++) {
		char text[8];

		put_eight(text, i);
		memcpy(tails->text[i], text + 8 - TAIL_DIGITS, TAIL_DIGITS);
	}
}

static __attribute__((noinline)) char *
refill_column(char *at, struct column *column, uint64_t value)
{
	char *end = put_decimal(at, value);

	if (value >= TAIL_RANGE && value < UINT64_MAX - TAIL_RANGE) {
		column->base = value - value % TAIL_RANGE;
		column->range = TAIL_RANGE;
		column->size = end - at - TAIL_DIGITS;
		memcpy(column->head, at, sizeof(column->head));
	}
	return end;
}

static inline char *put_column(char *at, struct column *column,
			       const struct tails *tails, uint64_t value)
{
	uint64_t tail = value - column->base;
	char *head_end = at + column->size;

	if (__builtin_expect(tail >= column->range, 0))
		return refill_column(at, column, value);
	memcpy(at, column->head, sizeof(column->head));
	memcpy(head_end, tails->text[tail], TAIL_DIGITS);
	return head_end + TAIL_DIGITS;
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
