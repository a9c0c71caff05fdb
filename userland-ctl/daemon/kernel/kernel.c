// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel/kernel.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/spawn.h"
#include "daemon/kernel/maps.h"
#include "daemon/kernel/module.h"
#include "daemon/kernel/pins.h"
#include "daemon/kernel/programs.h"

struct kernel kernel;

/* The kernel waits for running programs after it has stored one map in another. */
static int outer_map, inner_map;

static int put_in_force(const struct module_file *module, char **error)
{
	__free char *name = format("set-%.16s-%.16s", programs_digest(module).hex,
				   module ? module->digest.hex : "none");

	return pins_replace(name, module, error);
}

/* An old module can go only while the programs in force do without it. There may be none. */
static int bring_up_to_date(char **error)
{
	struct module_file module = {};
	__free char *why = NULL;
	int ret = 0;

	if (!settings.use_module)
		set_error(&why, "cordond was started with --no-module");
	else
		module_find(&module, &why);
	if (module_is_loaded() && (why || !module_was_loaded_from(&module))) {
		ret = kernel.adopted ? put_in_force(NULL, error) : 0;
		if (!ret)
			module_unload(&why);
	}
	if (!ret && !why)
		module_load(&module, &why);
	if (!ret && !why && put_in_force(&module, &why))
		set_error(&why, "with cordon.ko, %s", why);
	if (!ret && why) {
		log_line("%s; paths will be walked in BPF, and no call can wait for an answer",
			 why);
		ret = put_in_force(NULL, error);
	}
	kernel.module = !why;
	kernel.calls_can_wait = !why && module_can_wait();
	kernel.why_no_module = take(why);
	free(module.path);
	return ret;
}

static int open_maps(char **error)
{
	int ret = maps_open(error);

	if (ret)
		return ret;

	kernel.state = map_value("state", sizeof(*kernel.state), error);
	kernel.inodes = map_value("inodes", sizeof(*kernel.inodes), error);
	kernel.holds = map_value("holds", sizeof(*kernel.holds), error);
	kernel.editing = map_value("editing", sizeof(*kernel.editing), error);
	if (!kernel.state || !kernel.inodes || !kernel.holds || !kernel.editing)
		return -ENOMEM;
	kernel.state->sweep.mode = CORDON_SWEEP_IDLE;
	return 0;
}

static int try_denial(void *ticket)
{
	prctl(CORDON_PR_ENTER, SELF_TEST_SLOT, *(uint64_t *)ticket, 0, 0);
	return errno != EISCONN || open("/", O_RDONLY) >= 0 || errno != EACCES;
}

/* Where "bpf" is missing from lsm=, programs attach and are never called. So try one. */
static int prove_denial(char **error)
{
	struct cordon_cell *cell = &kernel.state->cells[SELF_TEST_SLOT];
	uint64_t ticket;
	int status;

	cell->max_processes = UINT32_MAX;
	cell->flags = CORDON_CELL_MUTED | CORDON_CELL_DENIALS_MUTED;
	arc4random_buf(&ticket, sizeof(ticket));
	cell->ticket = ticket;
	status = spawn_wait(spawn_function(try_denial, &ticket));
	cell->ticket = 0;

	if (status)
		return fail(
			error, ENOSYS,
			"the hooks are attached but deny nothing; \"cordon doctor\" says what is missing");
	return 0;
}

static int prepare_to_synchronize(char **error)
{
	LIBBPF_OPTS(bpf_map_create_opts, options);

	inner_map = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(int), sizeof(int), 1, NULL);
	options.inner_map_fd = inner_map;
	outer_map = bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, NULL, sizeof(int), sizeof(int), 1,
				   &options);
	return outer_map < 0 ? fail(error, errno, "cannot create a BPF map: %m") : 0;
}

int kernel_start(char **error)
{
	int ret = pins_prepare(false, &kernel.lost_events, error);

	kernel.adopted = !access(PROGRAMS_LINK, F_OK);
	ret = ret ?: bring_up_to_date(error);
	ret = ret ?: open_maps(error);
	ret = ret ?: prepare_to_synchronize(error);
	return ret ?: prove_denial(error);
}

int kernel_unload(char **error)
{
	int ret = pins_prepare(true, &kernel.lost_events, error);
	unsigned int running = 0;

	if (!ret && !access(PROGRAMS_LINK, F_OK) &&
	    !(kernel.state = map_value("state", sizeof(*kernel.state), error)))
		ret = -ENOMEM;
	for (uint32_t slot = 0; !ret && kernel.state && slot < CORDON_MAX_CELLS; slot++)
		running += kernel.state->cells[slot].processes > 0;
	if (running)
		return fail(
			error, EBUSY,
			"%u %s running, and would be set free; start cordond and see \"cordon ps\"",
			running, running == 1 ? "cell is" : "cells are");
	if (ret)
		return ret;
	pins_remove_all();
	return module_unload(error);
}

void kernel_synchronize(void)
{
	if (bpf_map_update_elem(outer_map, &(int){ 0 }, &inner_map, BPF_ANY))
		sleep(1);
}
