/* SPDX-License-Identifier: GPL-2.0 */
/* The address of a port on this machine's loopback interface. */
#ifndef HWCLOCK_TESTS_LOOPBACK_H
#define HWCLOCK_TESTS_LOOPBACK_H

#include <netinet/in.h>
#include <stdbool.h>

union loopback {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Gives its size. */
static inline socklen_t loopback_address(union loopback *address, bool ipv6,
					 int port)
{
	if (ipv6) {
		address->v6 = (struct sockaddr_in6){
			.sin6_family = AF_INET6,
			.sin6_port = htons(port),
			.sin6_addr = in6addr_loopback,
		};
		return sizeof(address->v6);
	}
	address->v4 = (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	return sizeof(address->v4);
}

#endif /* HWCLOCK_TESTS_LOOPBACK_H */
