/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of cordon-loader. It exits after its answer, so what they give it is never freed. */
#ifndef CORDON_SERVICES_LOADER_LOADER_H
#define CORDON_SERVICES_LOADER_LOADER_H

#include "config/binding.h"
#include "proto/loader.h"

void load_settings(struct loaded *loaded, byte_vec *protected);
/* Both add the files that the configuration leads to to @protected. */
void load_endpoints(struct loaded *loaded, byte_vec *protected);
/* With no @protected, only their outline. */
void load_bindings(struct loaded *loaded, const struct loader_request *request,
		   byte_vec *protected);
/* Add to the notices: of files that are not read, and of a binding that is unlikely ever to match.
 */
void notice_misnamed(struct loaded *loaded);
void notice_mismatches(struct loaded *loaded, const struct binding *binding);
int load_members(struct loaded *loaded, const struct loader_request *request, char **error);

#endif
