/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_CLI_DOCTOR_BOOT_LOADER_H
#define CORDON_CLI_DOCTOR_BOOT_LOADER_H

/* The shell command that adds @parameter to this host's kernel command line, or NULL if unknown. */
char *boot_loader_command(const char *parameter);

#endif
