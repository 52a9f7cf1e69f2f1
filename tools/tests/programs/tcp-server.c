// SPDX-License-Identifier: GPL-2.0
/*
 * A server on a loopback port, which it prints. A request is a line with the
 * milliseconds to sleep before the answer. For "q" it closes without one.
 *
 * Usage: tcp-server [-6] [-d] [-f] [-H] [-n] [-p PORT]
 *   -d  TCP_DEFER_ACCEPT, so that the first request ends the handshake
 *   -f  a process for each connection, and not a thread
 *   -H  hand each request to a new thread, which answers it
 *   -n  only print a port that is free
 */
#include <err.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../support/loopback.h"

static bool hands_over;

struct request {
	int fd;
	char line[64];
};

/* Byte by byte, so that a request which follows stays in the socket. */
static bool read_request(struct request *request)
{
	for (size_t i = 0; i < sizeof(request->line); i++) {
		if (read(request->fd, &request->line[i], 1) != 1)
			return false;
		if (request->line[i] == '\n')
			return request->line[0] != 'q';
	}
	return false;
}

static void *answer(void *argument)
{
	const struct request *request = argument;
	long ms = strtol(request->line, NULL, 10);

	if (ms)
		usleep(ms * 1000);
	send(request->fd, "ok\n", 3, MSG_NOSIGNAL);
	return NULL;
}

static void *serve(void *fd)
{
	struct request request = { .fd = (intptr_t)fd };
	pthread_t thread;

	while (read_request(&request)) {
		if (hands_over &&
		    !pthread_create(&thread, NULL, answer, &request))
			pthread_join(thread, NULL);
		else
			answer(&request);
	}
	close(request.fd);
	return NULL;
}

static void accept_all(int listener, bool forks)
{
	pthread_t thread;
	intptr_t fd;

	signal(SIGCHLD, SIG_IGN);
	while ((fd = accept(listener, NULL, NULL)) >= 0) {
		if (!forks) {
			if (!pthread_create(&thread, NULL, serve, (void *)fd))
				pthread_detach(thread);
			continue;
		}
		if (!fork()) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			serve((void *)fd);
			_exit(0);
		}
		close(fd);
	}
}

int main(int argc, char **argv)
{
	bool ipv6 = false, forks = false, serves = true;
	int port = 0, defers = 0, listener, option;
	union loopback address;
	socklen_t size;

	while ((option = getopt(argc, argv, "6dfHnp:")) != -1) {
		ipv6 |= option == '6';
		defers |= option == 'd';
		forks |= option == 'f';
		hands_over |= option == 'H';
		serves &= option != 'n';
		if (option == 'p')
			port = strtol(optarg, NULL, 10);
	}
	size = loopback_address(&address, ipv6, port);
	listener = socket(address.any.sa_family, SOCK_STREAM, 0);
	if (setsockopt(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, &defers,
		       sizeof(defers)) ||
	    bind(listener, &address.any, size) || listen(listener, 128) ||
	    getsockname(listener, &address.any, &size))
		err(1, "cannot listen");
	printf("%d\n",
	       ntohs(ipv6 ? address.v6.sin6_port : address.v4.sin_port));
	fflush(stdout);
	if (serves)
		accept_all(listener, forks);
	return 0;
}
