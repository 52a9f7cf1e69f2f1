// SPDX-License-Identifier: GPL-2.0
/* Linked statically, its trace is little more than the C library's start. */
#include <stdio.h>

int main(int argc, char **argv)
{
	printf("Hello from %s, with %d arguments\n", argv[0], argc - 1);
	return 0;
}
