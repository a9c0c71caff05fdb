/* SPDX-License-Identifier: GPL-2.0 */
/* Where Cordon keeps things. The Makefile supplies BINDIR, SBINDIR and LIBDIR. */
#ifndef CORDON_PATHS_H
#define CORDON_PATHS_H

#define CONFIG_DIR	"/etc/cordon"
#define USER_CONFIG_DIR ".config/cordon"
#define RUN_DIR		"/run/cordon"
#define CONTROL_SOCKET	RUN_DIR "/cordond.sock"
#define CELL_RECORD_DIR RUN_DIR "/cells"
#define RULES_DIR	RUN_DIR "/rules"
#define SPOOL_FILE	RUN_DIR "/spool"
#define LOCK_FILE	RUN_DIR "/lock"
#define LOG_DIR		"/var/log/cordon"
#define STATE_DIR	"/var/lib/cordon"
#define CELL_TMP_DIR	STATE_DIR "/tmp"
#define SOME_TMP	CELL_TMP_DIR "/0" /* for where there is no cell: none will have it */
#define JOURNAL_CURSOR	STATE_DIR "/journal"
#define SERVICE_PROGRAM LIBDIR "/cordon/cordon-service"
#define BPF_FS		"/sys/fs/bpf"
#define PIN_DIR		BPF_FS "/cordon"
#define CGROUP_FS	"/sys/fs/cgroup"

#endif
