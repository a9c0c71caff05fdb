/* SPDX-License-Identifier: GPL-2.0 */
/*
 * REQUEST_CONTAINER, which is root's. Its cell is a key that the caller has chosen for the
 * container, and its details start with an action. Only a namespace's profile has a slash in its
 * name.
 */
#ifndef CORDON_PROTO_CONTAINER_H
#define CORDON_PROTO_CONTAINER_H

/* Its label has room for these, for some that it had before, and for cells within it. */
#define MAX_CONTAINER_PROFILES 8
#define MAX_CONTAINER_NAME     1024

enum container_action {
	/* Its id, pod and namespace, and then as the next, for its first profile. */
	CONTAINER_CREATE,
	/* Rules and terms; the profile's name, the user, the values of credentials -> admission */
	CONTAINER_SET_PROFILE,
	/* Names. The cells for other profiles allow everything from now on. */
	CONTAINER_KEEP_PROFILES,
	/* A pid. Whatever is executed in that one's cgroup is confined from now on. */
	CONTAINER_BIND,
	/* If it has no cgroup, or none any more, its cells end at once. */
	CONTAINER_END,
	CONTAINER_ACTIONS
};

#endif
