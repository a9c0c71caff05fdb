// SPDX-License-Identifier: GPL-2.0
#include "libcordon/cordon.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "libcordon/launch.h"

static int export_variables(struct launch *launch, char **error)
{
	__free string_vec variables = {};
	int ret = launch_variables(launch, &variables, error);

	for (size_t i = 0; !ret && i < variables.count; i++) {
		const char *variable = variables.items[i], *equals = strchrnul(variable, '=');
		__free char *name = must(strndup(variable, equals - variable));

		if (setenv(name, equals + 1, true))
			ret = fail(error, errno, "cannot set %s: %m", name);
	}
	return ret;
}

int64_t cordon_enter(const char *profile, const char *workspace, char **error)
{
	__cleanup(launch_release) struct launch launch = {};
	/* No launcher stays behind to end the cell: it lasts as long as its processes. */
	struct launch_plan plan = {
		.options = { .profiles = { &profile, !!profile, 1 },
			     .workspace = workspace,
			     .command = "/proc/self/exe" },
		.keep = true,
		.is_for_caller = true,
	};
	__free char *message = NULL, *workdir = NULL;
	int ret;

	ret = launch_create(&launch, &plan, &message);
	ret = ret ?: launch_enter(&launch, &message);
	ret = ret ?: export_variables(&launch, &message);
	ret = ret ?: launch_workdir(&launch, &workdir, &message);
	if (workdir && chdir(workdir))
		ret = fail(&message, errno, "cannot change to the workdir %s: %m", workdir);
	if (ret >= 0)
		return (int64_t)launch.admission.id;

	if (error)
		*error = text_printable(message);
	return ret;
}
