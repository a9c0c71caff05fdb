/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_BASE_SOCKETS_H
#define CORDON_BASE_SOCKETS_H

#include <stdint.h>
#include <sys/uio.h>

/* One packet on a unix socket, with a descriptor unless that is -1. */
ssize_t packet_send(int socket, struct iovec *parts, size_t count, int fd);
ssize_t packet_receive(int socket, struct iovec *parts, size_t count, int flags, int *fd);

/* The cookie of its network namespace, or 0. */
uint64_t socket_network(int socket);

#endif
