/* SPDX-License-Identifier: GPL-2.0 */
/* Calls to the API server. */
#ifndef CORDON_CONTAINERS_API_H
#define CORDON_CONTAINERS_API_H

#include <curl/curl.h>

#include "base/json.h"

#define API_GROUP   "cordon.example"
#define API_VERSION API_GROUP "/v1"

/* Sets a handle up for @path. Free *@headers once it is done with, even on failure. */
int api_prepare(CURL *handle, const char *path, struct curl_slist **headers, char **error);

/*
 * A GET, or with a @body a POST, or a PATCH that applies it. Fails with EACCES for what the server
 * refuses or lacks, and with another code if it could not tell. @reply may be NULL.
 */
int api_call(const char *method, const char *path, json_object *body, json_object **reply,
	     char **error);

/* Calls @found for each object, a page at a time. @path ends in ? or &. @version may be NULL. */
int api_list(const char *path, void (*found)(json_object *object), char **version, char **error);

#endif
