// SPDX-License-Identifier: GPL-2.0
#include "services/loader/cells.h"

#include <errno.h>
#include <stdio.h>

#include "base/isolate.h"
#include "base/paths.h"
#include "base/text.h"
#include "proto/boundary.h"

struct file_check {
	const char *file;
	bool compiles;
};

struct cell_source {
	const struct binding *binding;
	const struct account *account;
	const char *name;
	struct wire protected;
};

static int check_binding(const void *context, byte_vec *out, char **error)
{
	__cleanup(binding_release) struct binding binding = {};
	const struct file_check *check = context;
	__free byte_vec protected = {};
	int ret = binding_read(check->file, &binding, error) ?:
			  binding_check(&binding, CONFIG_DIR, check->compiles, &protected, error);

	wire_put_string(out, digest_of(binding.sources.items ?: "", binding.sources.count).hex);
	bytes_append(out, protected.items ?: "", protected.count);
	return ret;
}

struct digest binding_file_check(const char *file, byte_vec *protected, char **flaw)
{
	__free byte_vec result = {};
	struct digest digest = {};
	struct wire in;

	if (isolate(check_binding, &(struct file_check){ file, protected }, &result, flaw) ==
	    -ETIMEDOUT)
		blame(-ETIMEDOUT, (struct origin){ .file = file }, flaw);
	in = wire_from(&result);
	snprintf(digest.hex, sizeof(digest.hex), "%s", wire_string(&in, DIGEST_LENGTH));
	if (protected)
		bytes_append(protected, in.next, in.left);
	return digest;
}

static int load_cell(const void *context, byte_vec *out, char **error)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	const struct cell_source *source = context;
	__free byte_vec rules = {}, terms = {};
	int ret = binding_boundary(source->binding, source->account->uid, source->account->home,
				   source->protected, &boundary, error);

	ret = ret ?: boundary_encode(&boundary, source->name, true, &rules, &terms, error);
	if (!ret)
		resolved_cell_encode(&(struct resolved_cell){ source->account->uid, source->name,
							      "", wire_from(&rules),
							      wire_from(&terms) },
				     out);
	return ret;
}

/* The cause may be in the user's own files, and must not hold up everyone's reload. */
void cell_add(const struct binding *binding, const struct account *account,
	      const byte_vec *protected, const char *problem, byte_vec *out)
{
	__free char *name = binding->user || binding->each ?
				    copy_string(binding->name) :
				    format("%s:%s", binding->name, account->name);
	__free char *error = NULL;
	int ret = problem || !protected ? 0 :
					  isolate(load_cell,
						  &(struct cell_source){ binding, account, name,
									 wire_from(protected) },
						  out, &error);

	if (ret == -ETIMEDOUT)
		set_error(&error, "%s: for the user %s, %s", binding->file, account->name, error);
	if (problem || ret || !protected)
		resolved_cell_encode(
			&(struct resolved_cell){ account->uid, name, problem ?: error }, out);
}

void cell_add_spared(const struct administrator *administrator, byte_vec *out)
{
	resolved_cell_encode(&(struct resolved_cell){ administrator->uid, administrator->name,
						      .is_spared = true },
			     out);
}
