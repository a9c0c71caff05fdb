/* SPDX-License-Identifier: GPL-2.0 */
/* Sending the person to the authorization server, and getting the answer back (RFC 8252). */
#ifndef CORDON_OAUTH_BROWSER_H
#define CORDON_OAUTH_BROWSER_H

/* On loopback. *@port may be 0, and is then the one that was free. Returns the socket. */
int browser_listen(unsigned int *port, char **error);
/* Returns the query of the redirect that has @state, or NULL. */
char *browser_visit(int listener, const char *url, const char *state, char **error);

#endif
