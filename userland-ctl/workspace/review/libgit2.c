// SPDX-License-Identifier: GPL-2.0
#include "workspace/review/libgit2.h"

#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

static void *find(void *library, const char *name)
{
	void *function = library ? dlsym(library, name) : NULL;

	if (!function)
		errx(EXIT_FAILURE, "cannot load libgit2: %s", dlerror());
	return function;
}

const struct libgit2 *libgit2(void)
{
	static struct libgit2 functions;
	void *library;

	if (functions.libgit2_init)
		return &functions;
	library = dlopen("libgit2.so." LIBGIT2_SOVERSION, RTLD_LAZY);
#define FIND(name) functions.name = find(library, "git_" #name);
	LIBGIT2_FUNCTIONS(FIND)
	if (functions.libgit2_init() < 0)
		errx(EXIT_FAILURE, "cannot start libgit2");
	return &functions;
}
