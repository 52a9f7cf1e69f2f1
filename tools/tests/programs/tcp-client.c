// SPDX-License-Identifier: GPL-2.0
/*
 * Sends requests to a loopback port. For each it prints the TSC before it was sent, and
 * when the answer came.
 *
 * Usage: tcp-client [-6] [-c] [-d MS] [-l TEXT] [-n COUNT] [-q] [-t MS] PORT PIECE...
 *   -c  a new connection for each request
 *   -d  drop all that comes for so long after each request, which TCP then repeats
 *   -l  last words before each connection is closed, which get no answer
 *   -q  print nothing
 *   -t  think for so long after each answer, and between the pieces of a request
 */
#include <err.h>
#include <inttypes.h>
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../support/loopback.h"
#include "perf-hwclock/clock.h"

struct client {
	bool ipv6, reconnects, quiet;
	long port, count, think_ms, deaf_ms;
	const char *last_words;
	char **pieces;
};

static void say(int fd, const char *text)
{
	if (write(fd, text, strlen(text)) < 0)
		err(1, "cannot send");
}

static int dial(const struct client *client)
{
	union loopback address;
	socklen_t size = loopback_address(&address, client->ipv6, client->port);
	int fd = socket(address.any.sa_family, SOCK_STREAM, 0), on = 1;

	if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    connect(fd, &address.any, size))
		err(1, "cannot connect to port %ld", client->port);
	return fd;
}

static void hang_up(const struct client *client, int fd)
{
	/* A reset leaves no socket in TIME_WAIT, so the ports do not run out. */
	const struct linger reset = { .l_onoff = 1 };
	char byte;

	if (client->last_words) {
		say(fd, client->last_words);
		if (read(fd, &byte, 1))
			errx(1, "the server did not close");
	}
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
	close(fd);
}

static void think(const struct client *client)
{
	if (client->think_ms)
		usleep(client->think_ms * 1000);
}

static void set_deaf(int fd, bool is_deaf)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog program = { 1, &drop };

	if (setsockopt(fd, SOL_SOCKET,
		       is_deaf ? SO_ATTACH_FILTER : SO_DETACH_FILTER, &program,
		       sizeof(program)))
		err(1, "cannot filter the socket");
}

static void ask(const struct client *client, int fd)
{
	uint64_t before = hwclock_read_ticks();
	char answer[4096];

	if (client->deaf_ms)
		set_deaf(fd, true);
	for (char **piece = client->pieces; *piece; piece++) {
		say(fd, *piece);
		if (piece[1])
			think(client);
	}
	if (client->deaf_ms) {
		usleep(client->deaf_ms * 1000);
		set_deaf(fd, false);
	}
	if (read(fd, answer, sizeof(answer)) <= 0)
		errx(1, "no answer");
	if (!client->quiet)
		printf("%" PRIu64 " %" PRIu64 "\n", before,
		       hwclock_read_ticks());
	think(client);
}

int main(int argc, char **argv)
{
	struct client client = { .count = 1 };
	int option, fd = -1;

	while ((option = getopt(argc, argv, "6cd:l:n:qt:")) != -1) {
		client.ipv6 |= option == '6';
		client.reconnects |= option == 'c';
		client.quiet |= option == 'q';
		if (option == 'd')
			client.deaf_ms = strtol(optarg, NULL, 10);
		if (option == 'l')
			client.last_words = optarg;
		if (option == 'n')
			client.count = strtol(optarg, NULL, 10);
		if (option == 't')
			client.think_ms = strtol(optarg, NULL, 10);
	}
	if (optind + 2 > argc)
		errx(2, "give a port and a request");
	client.port = strtol(argv[optind], NULL, 10);
	client.pieces = argv + optind + 1;
	for (long i = 1; i <= client.count; i++) {
		if (fd < 0)
			fd = dial(&client);
		ask(&client, fd);
		if (client.reconnects || i == client.count) {
			hang_up(&client, fd);
			fd = -1;
		}
	}
	return 0;
}
