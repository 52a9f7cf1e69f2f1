// SPDX-License-Identifier: GPL-2.0
/* libipt's packet loop over a bare stream, with no timing: its fastest use. */
#include <err.h>
#include <fcntl.h>
#include <intel-pt.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
	struct pt_config config = { .size = sizeof(config) };
	struct pt_packet_decoder *decoder;
	struct pt_packet packet;
	size_t packets = 0;
	struct stat file;
	int fd, status;

	if (argc != 2)
		errx(2, "usage: libipt-loop FILE");
	fd = open(argv[1], O_RDONLY);
	if (fd < 0 || fstat(fd, &file))
		err(1, "%s", argv[1]);
	config.begin = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (config.begin == MAP_FAILED)
		err(1, "%s", argv[1]);
	config.end = config.begin + file.st_size;
	decoder = pt_pkt_alloc_decoder(&config);
	if (!decoder || pt_pkt_sync_forward(decoder) < 0)
		errx(1, "%s has no PSB", argv[1]);
	while ((status = pt_pkt_next(decoder, &packet, sizeof(packet))) >= 0)
		packets++;
	if (status != -pte_eos)
		errx(1, "%s", pt_errstr(pt_errcode(status)));
	printf("%zu packets\n", packets);
	pt_pkt_free_decoder(decoder);
	return 0;
}
