// SPDX-License-Identifier: GPL-2.0
/* A program that does little more than start. Linked statically, its trace with CYC has about 22 KB. */
#include <stdio.h>
#include <stdlib.h>

#define COUNT 48

static int ascending(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

int main(void)
{
	int numbers[COUNT];

	for (int i = 0; i < COUNT; i++)
		numbers[i] = random() % 100000;
	qsort(numbers, COUNT, sizeof(*numbers), ascending);
	for (int i = 0; i < COUNT; i++)
		printf("Hello %d\n", numbers[i]);
	return 0;
}
