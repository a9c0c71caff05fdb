/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libgit2, loaded at its first use. With the libraries that it needs, it takes longer to load than
 * most jobs do in all, and none of them then runs as root.
 */
#ifndef CORDON_WORKSPACE_REVIEW_LIBGIT2_H
#define CORDON_WORKSPACE_REVIEW_LIBGIT2_H

#include <git2.h>

/* clang-format off */
#define LIBGIT2_FUNCTIONS(F) \
	F(commit_free) F(commit_id) F(commit_lookup) F(commit_nth_gen_ancestor) \
	F(commit_parent_id) F(commit_parentcount) F(commit_tree) F(commit_tree_id) \
	F(index_find_prefix) F(index_get_byindex) F(index_get_bypath) F(index_open) \
	F(libgit2_init) F(merge_file) F(merge_file_result_free) F(object_free) F(object_id) \
	F(object_lookup) F(object_peel) F(odb_add_backend) F(odb_backend_loose) \
	F(odb_backend_pack) F(odb_exists) F(odb_hash) F(odb_new) F(odb_object_data) \
	F(odb_object_free) F(odb_object_size) F(odb_read) F(oid_cmp) F(oid_equal) F(oid_fromraw) \
	F(patch_free) F(patch_from_buffers) F(patch_print) F(repository_wrap_odb) \
	F(tree_entry_byindex) F(tree_entry_byname) F(tree_entry_bypath) F(tree_entry_filemode) \
	F(tree_entry_free) F(tree_entry_id) F(tree_entry_name) F(tree_entry_type) \
	F(tree_entrycount) F(tree_free) F(tree_lookup)
/* clang-format on */

struct libgit2 {
#define DECLARE(name) typeof(git_##name) *(name);
	LIBGIT2_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* Exits if it cannot be loaded, which fails the job. */
const struct libgit2 *libgit2(void);

#endif
