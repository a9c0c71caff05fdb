/* SPDX-License-Identifier: GPL-2.0 */
/* Whole files at a time. All return 0 or a negative errno. */
#ifndef CORDON_BASE_FILES_H
#define CORDON_BASE_FILES_H

#include <dirent.h>
#include <sys/types.h>

#include "base/memory.h"

/* Appends to @content, which is then also a string. Fails with EFBIG past @limit bytes. */
int read_all(int fd, size_t limit, byte_vec *content);
int read_file(const char *path, size_t limit, byte_vec *content);
/* For a path that someone else chose: opens no device, and waits for no pipe. */
int read_regular_file(const char *path, size_t limit, byte_vec *content);

int write_all(int fd, const void *data, size_t size);
/* The same as read_all(), from the start of a file that another process has written. */
int read_back(int fd, size_t limit, byte_vec *content);
/* Returns a descriptor of a file that has no name, to hand to a child. */
int memory_file(const char *name, const byte_vec *content);

/* Writes a kernel's control file, which must exist. */
int write_setting(const char *directory, const char *name, const char *value);

/* Readers see the old content or the new, never a part. */
int replace_file(const char *path, const void *data, size_t size);
/* The same, unless it has that content already. It then also outlasts a loss of power. */
int update_file(const char *path, const void *data, size_t size, mode_t mode);

/* As read_file() and replace_file(), with a message. For the second, no file is no error. */
int load_file(const char *path, size_t limit, byte_vec *content, char **error);
int load_file_if_any(const char *path, size_t limit, byte_vec *content, char **error);
int save_file(const char *path, const byte_vec *content, char **error);

/* Follows no symlink at the end. Returns NULL and errno on failure. */
DIR *open_directory(int parent, const char *name);
void close_directory(DIR **directory);
#define __directory __cleanup(close_directory)

/* The real user. The owner of /proc/PID is root for a process that has changed its ids. */
int user_of_process(pid_t pid, uid_t *user);
/* Its real group and the others. None if it has gone, or its pid is now another user's. */
void groups_of_process(pid_t pid, uid_t user, word_vec *groups);

/* Whether it is in the mount namespace of process 1, or in the caller's. */
bool process_is_on_host(pid_t pid);

/* What follows @directory in @path, from the slash on, or NULL if it lies elsewhere. */
const char *path_beneath(const char *path, const char *directory);

#endif
