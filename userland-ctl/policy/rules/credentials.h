/* SPDX-License-Identifier: GPL-2.0 */
/* Which credentials a cell has, and where each may go. No value is encoded. */
#ifndef CORDON_POLICY_RULES_CREDENTIALS_H
#define CORDON_POLICY_RULES_CREDENTIALS_H

#include "policy/rules/rules.h"

#define MAX_CREDENTIALS	     16 /* of one cell */
#define MAX_CREDENTIAL_HOSTS 64
#define MAX_CREDENTIAL_NAME  64
#define MAX_HOST_LENGTH	     1024
#define PLACEHOLDER_START    "cordon_placeholder_"
/* Replies are searched for the value, and a short one would be found in their text. */
#define MIN_CREDENTIAL_LENGTH 8
#define MAX_CREDENTIAL_LENGTH 8192

/* Where a value may go, besides headers. */
#define CREDENTIAL_IN_QUERY 0x1
#define CREDENTIAL_IN_PATH  0x2
#define CREDENTIAL_SIGNS    0x4 /* AWS's requests, and then it goes nowhere */
#define CREDENTIAL_USES	    0x7

struct boundary;

/* Absent strings are empty. */
struct credential {
	const char *name; /* of its variable */
	string_vec hosts;
	const char *file;
	const char *command;
	const char *git_user; /* if git is to reach its hosts over HTTPS */
	uint64_t refresh;     /* the milliseconds after which its @command runs again, or 0 */
	uint32_t uses;
	bool is_optional;
	bool only_reads;	 /* it goes into GET and HEAD requests alone */
	const char *placeholder; /* empty until it is known to have a value */

	/* While the profiles are read. */
	const char *value; /* if a file of logins has given it, or NULL */
	struct origin origin;
	unsigned int layer;
	bool is_read_anew;	/* its value came from its @file or its @command */
	bool has_unset_host;	/* one that it names has no value */
	bool has_variable;	/* in its @file */
	bool is_in_workspace;	/* its profile is */
	bool is_from_workspace; /* or only a profile there has led to it */
};

typedef VEC(struct credential) credential_vec;

/* Returns NULL if @name is not that of a variable. The result is valid until the next one. */
struct credential *credential_add(struct boundary *boundary, const char *name, struct origin origin,
				  char **error);
int credential_add_host(struct boundary *boundary, struct credential *credential, const char *host,
			char **error);

bool credentials_have(const credential_vec *credentials, const char *name);

/* Fails unless @value can stand in a header, and be found in replies. */
int credential_check(const struct credential *credential, const char *value, char **error);

/* As a member of a profile, if there are any. */
void credentials_flatten(const credential_vec *credentials, byte_vec *out);

static inline void credentials_release(credential_vec *credentials)
{
	vec_for_each(credential, credentials)
		free(credential->hosts.items);
	free(credentials->items);
	*credentials = (credential_vec){};
}

#endif
