/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Some requests carry operations in their body, such as the updates of a push. An operation's key
 * lies beneath its request's, so a rule on the request covers it too:
 *
 *   REQUEST / KEY_OPERATION body verb / name / KEY_END
 */
#ifndef CORDON_POLICY_RULES_OPERATION_H
#define CORDON_POLICY_RULES_OPERATION_H

#include "policy/rules/rules.h"

#define KEY_OPERATION '\2'
#define KEY_END	      '\3'

#define PUSH_PATH   "/git-receive-pack"
#define FETCH_PATH  "/git-upload-pack"
#define REFS_PATH   "/info/refs"
#define LFS_PATH    "/info/lfs/objects/batch"
#define ACTION_PATH "/api/v4/projects"

/* How a request's body is read. */
enum body {
	BODY_OPAQUE,
	BODY_PUSH = 'p',
	BODY_LFS = 'l',
	BODY_GRAPHQL = 'g',
	BODY_COMMENT = 'c', /* GitLab's, in which a line such as "/merge" is an action */
};

/* @name may be a glob, if @request is one. */
char *operation_key(const char *request, enum body body, const char *verb, const char *name);
/* The body that a key or a pattern is about. Leaves the length of its request's in *@length. */
enum body operation_body(const char *key, size_t *length);
/* The right that a key beginning with KEY_REQUEST is for. */
enum right operation_right(const char *key);
/* As request_text(), but for an operation as in its rule: "create example.com/app refs/heads/x". */
char *operation_text(const char *key);

#endif
