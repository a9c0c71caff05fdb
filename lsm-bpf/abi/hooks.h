/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every LSM hook of Linux 6.1, 6.12 and 7.3, once. Whoever includes this defines:
 *
 *   JUDGED(hook)                      a program of that name attaches to it
 *   JUDGED_SINCE(hook, major, minor)  the same, where upstream added the hook in that release
 *   HARMLESS(reason, hooks...)        no promise of SECURITY.md needs a program there
 */

/* clang-format off */

/* Running programs. */
JUDGED(bprm_check_security)
JUDGED(bprm_creds_from_file)
HARMLESS("bprm_check_security judges the same exec, and AT_EXECVE_CHECK runs nothing.",
	 bprm_creds_for_exec)
JUDGED(bprm_committed_creds)
HARMLESS("It only announces an exec that can no longer be refused.", bprm_committing_creds)

/* Processes. */
JUDGED(task_alloc)
JUDGED(task_free)
JUDGED(task_prctl)
JUDGED(task_kill)
JUDGED(ptrace_access_check)
JUDGED(ptrace_traceme)
JUDGED(task_setpgid)
JUDGED(task_setnice)
JUDGED(task_setioprio)
JUDGED(task_setscheduler)
JUDGED(task_setrlimit)
JUDGED(task_movememory)
JUDGED(userns_create)
HARMLESS("Reading a limit changes nothing, and task_setrlimit judges setting one.", task_prlimit)
HARMLESS("They only read a process's group, session, scheduling or capability sets.",
	 task_getpgid, task_getsid, task_getioprio, task_getscheduler, capget)
HARMLESS("They only read what another security module calls a process.", getprocattr, getselfattr)
HARMLESS("They change only the caller's standing with another module, on which no cell rests.",
	 setprocattr, setselfattr)
HARMLESS("It only labels the inodes of a process in /proc.", task_to_inode)

/* Credentials. */
JUDGED(capable)
JUDGED(task_fix_setuid)
HARMLESS("It changes only the caller's own sets, whose use capable judges.", capset)
HARMLESS("A cell stays on whatever the groups, and a binding looks at them at the next exec.",
	 task_fix_setgid, task_fix_setgroups)
HARMLESS("They only keep a module's data in credentials, and Cordon's labels are not there.",
	 cred_alloc_blank, cred_free, cred_prepare, cred_transfer)
HARMLESS("They only label the credentials that a service in the kernel makes for itself.",
	 kernel_act_as, kernel_create_files_as)

/* Memory. */
JUDGED(mmap_file)
JUDGED(file_mprotect)
HARMLESS("Mapping page zero reaches nothing unless the kernel has a bug.", mmap_addr)
HARMLESS("mmap_file has judged the same mapping, by the name that the caller knows.",
	 mmap_backing_file)
HARMLESS("It only decides who may overcommit into root's reserve, and the cgroup bounds memory.",
	 vm_enough_memory)

/* Open files. */
JUDGED(file_open)
JUDGED(file_receive)
JUDGED(file_ioctl)
JUDGED_SINCE(file_ioctl_compat, 6, 8)
JUDGED(file_fcntl)
JUDGED_SINCE(file_truncate, 6, 2)
JUDGED(path_notify)
HARMLESS("file_open has judged the same open.", file_post_open)
HARMLESS("The file passed file_open or file_receive, has no path, or was open before the cell.",
	 file_permission)
HARMLESS("It needs an open file, and that a lock can block outsiders is a stated limit.", file_lock)
HARMLESS("file_fcntl and file_ioctl let a cell direct a file's signals only at the caller.",
	 file_set_fowner, file_send_sigiotask)
HARMLESS("They only make and drop a module's data for an open file.",
	 file_alloc_security, file_release, file_free_security, backing_file_alloc,
	 backing_file_free)

/* Names. */
JUDGED(path_mknod)
JUDGED(path_mkdir)
JUDGED(path_symlink)
JUDGED(path_link)
JUDGED(path_rename)
JUDGED(path_unlink)
JUDGED(path_rmdir)
JUDGED(inode_create)
JUDGED(inode_unlink)
JUDGED(inode_rename)
JUDGED(inode_follow_link)
HARMLESS("The path hook of the same name has judged the same call.",
	 inode_mknod, inode_mkdir, inode_symlink, inode_link, inode_rmdir)
HARMLESS("Alone it gives only a lookup or access(), and what follows has a hook of its own.",
	 inode_permission)
HARMLESS("Link targets stay visible.", inode_readlink)
HARMLESS("Paths are judged from the root of the mount namespace, whatever the caller's root.",
	 path_chroot)
HARMLESS("They only announce a new file, which path_mknod or file_open judges.",
	 path_post_mknod, inode_post_create_tmpfile)

/* Attributes. */
JUDGED(path_truncate)
JUDGED(path_chmod)
JUDGED(path_chown)
JUDGED(inode_setattr)
JUDGED(inode_setxattr)
JUDGED(inode_removexattr)
JUDGED_SINCE(inode_set_acl, 6, 2)
JUDGED_SINCE(inode_remove_acl, 6, 2)
JUDGED_SINCE(inode_file_setattr, 6, 17)
HARMLESS("They only read metadata, which stays visible.",
	 inode_getattr, inode_getxattr, inode_listxattr, inode_get_acl, inode_file_getattr,
	 inode_getsecurity, inode_listsecurity)
HARMLESS("They are steps in changing an attribute, which inode_setxattr or inode_removexattr "
	 "judges.",
	 inode_xattr_skipcap, inode_setsecurity)
HARMLESS("They only announce a change that has been made.",
	 inode_post_setattr, inode_post_setxattr, inode_post_removexattr, inode_post_set_acl,
	 inode_post_remove_acl)
HARMLESS("They only take privilege from a file that is being written or given away.",
	 inode_need_killpriv, inode_killpriv)

/* Inodes. */
JUDGED(inode_init_security_anon)
JUDGED(d_instantiate)
JUDGED(inode_free_security)
HARMLESS("They only make and drop a module's label for an inode.",
	 inode_alloc_security, inode_free_security_rcu, inode_init_security, dentry_init_security,
	 kernfs_init_security)
HARMLESS("They only label what overlayfs makes in its upper layer.",
	 dentry_create_files_as, inode_copy_up, inode_copy_up_xattr)
HARMLESS("Only network and cluster filesystems call them, to pass labels between hosts.",
	 inode_getsecctx, inode_setsecctx, inode_notifysecctx, inode_invalidate_secctx)
HARMLESS("They only tell a module of a verity signature or hash.",
	 inode_setintegrity, bdev_setintegrity)
HARMLESS("They only make and drop a module's data for a block device.",
	 bdev_alloc_security, bdev_free_security)

/* Mounts. */
JUDGED(sb_mount)
JUDGED(fs_context_parse_param)
JUDGED(sb_kern_mount)
HARMLESS("They need CAP_SYS_ADMIN. A cell has that only over its own namespaces and filesystems, "
	 "and no mount there changes a file's path on the host.",
	 sb_umount, sb_remount, sb_pivotroot, move_mount, quota_on)
HARMLESS("They are steps of a mount that is judged, or that the kernel makes itself.",
	 fs_context_dup, fs_context_submount, sb_eat_lsm_opts, sb_mnt_opts_compat, sb_set_mnt_opts,
	 sb_clone_mnt_opts)
JUDGED(sb_delete)
HARMLESS("They only make and drop a module's data for a filesystem.",
	 sb_alloc_security, sb_free_security, sb_free_mnt_opts)
HARMLESS("They only read a filesystem's size and options.", sb_statfs, sb_show_options)
HARMLESS("Without CAP_SYS_ADMIN it only syncs quotas, or reads their state and the caller's own.",
	 quotactl)

/* System V objects. */
JUDGED(ipc_permission)
JUDGED(shm_alloc_security)
JUDGED(shm_free_security)
JUDGED(shm_shmctl)
JUDGED(sem_alloc_security)
JUDGED(sem_free_security)
JUDGED(sem_semctl)
JUDGED(msg_queue_alloc_security)
JUDGED(msg_queue_free_security)
JUDGED(msg_queue_msgctl)
HARMLESS("ipc_permission has judged the same call.",
	 shm_associate, shm_shmat, sem_associate, sem_semop, msg_queue_associate, msg_queue_msgsnd,
	 msg_queue_msgrcv)
HARMLESS("They only make and drop a module's data for one message.",
	 msg_msg_alloc_security, msg_msg_free_security)

/* Sockets. */
JUDGED(socket_create)
JUDGED(socket_post_create)
JUDGED(socket_bind)
JUDGED(socket_listen)
JUDGED(socket_setsockopt)
JUDGED(socket_sendmsg)
JUDGED(unix_stream_connect)
JUDGED(unix_may_send)
JUDGED(inet_conn_request)
JUDGED(inet_conn_established)
JUDGED(sk_free_security)
HARMLESS("The cgroup's programs judge an IP address, and the unix hooks a peer.", socket_connect)
HARMLESS("Route netlink only reads without CAP_NET_ADMIN, which is a way out that a profile grants.",
	 netlink_send)
HARMLESS("unix_stream_connect or unix_may_send then judges the socket that was found.", unix_find)
HARMLESS("socket_create has judged both ends, and both are the caller's.", socket_socketpair)
HARMLESS("The listener passed socket_listen or file_receive, or was open before the cell.",
	 socket_accept)
HARMLESS("What may arrive is settled by bind, listen and connect, and file_receive judges "
	 "descriptors.",
	 socket_recvmsg, socket_sock_rcv_skb)
HARMLESS("They only read the state of a socket that the caller holds.",
	 socket_getsockname, socket_getpeername, socket_getsockopt, socket_getpeersec_stream,
	 socket_getpeersec_dgram)
HARMLESS("It only ends traffic on a socket that the caller holds.", socket_shutdown)
HARMLESS("They only carry a module's label to a socket or a flow.",
	 sk_alloc_security, sk_clone_security, sk_getsecid, sock_graft, inet_csk_clone,
	 req_classify_flow)
HARMLESS("socket_create and file_receive refuse SCTP and MPTCP.",
	 sctp_assoc_request, sctp_assoc_established, sctp_bind_connect, sctp_sk_clone,
	 mptcp_add_subflow)

/* Labels on packets. */
HARMLESS("They concern only the labels in firewall rules, which no cell rests on.",
	 secmark_relabel_packet, secmark_refcount_inc, secmark_refcount_dec)
HARMLESS("They concern only the labels on IPsec policies and states, which no cell rests on.",
	 xfrm_policy_alloc_security, xfrm_policy_clone_security, xfrm_policy_free_security,
	 xfrm_policy_delete_security, xfrm_policy_lookup, xfrm_state_alloc,
	 xfrm_state_alloc_acquire, xfrm_state_free_security, xfrm_state_delete_security,
	 xfrm_state_pol_flow_match, xfrm_decode_session)

/* Drivers. */
HARMLESS("They need a binder device, which file_open and file_receive judge.",
	 binder_set_context_mgr, binder_transaction, binder_transfer_binder, binder_transfer_file)
HARMLESS("They need /dev/net/tun, which file_open and file_receive judge.",
	 tun_dev_create, tun_dev_open, tun_dev_attach, tun_dev_attach_queue)
HARMLESS("They need an InfiniBand device, which file_open and file_receive judge.",
	 ib_pkey_access, ib_endport_manage_subnet)
HARMLESS("They only make and drop a module's data for a driver's object.",
	 tun_dev_alloc_security, tun_dev_free_security, ib_alloc_security, ib_free_security)

/* io_uring. */
JUDGED(uring_override_creds)
JUDGED(uring_cmd)
HARMLESS("inode_init_security_anon judges the making of the same ring.", uring_allowed)
HARMLESS("The polling thread is one of the caller's own, and so is in its cells.", uring_sqpoll)

/* Keys. */
JUDGED(key_alloc)
JUDGED(key_permission)
HARMLESS("key_permission refuses the key first.", key_getsecurity, watch_key)
HARMLESS("Only keys send these notices, and key_permission lets a cell watch none.",
	 post_notification)
HARMLESS("They only announce that a key was made, changed or freed.",
	 key_post_create_or_update, key_free)

/* BPF and perf. */
JUDGED(bpf)
JUDGED(perf_event_open)
HARMLESS("They are steps of bpf(), which the hook of that name refuses whole.",
	 bpf_map, bpf_map_create, bpf_map_alloc_security, bpf_prog_load, bpf_prog_alloc_security,
	 bpf_token_create, bpf_token_cmd, bpf_token_capable)
HARMLESS("It needs bpf(), or a firewall rule that names a pinned program and takes CAP_NET_ADMIN.",
	 bpf_prog)
HARMLESS("They need an event's descriptor, which only an outsider can make and hand over.",
	 perf_event_read, perf_event_write)
HARMLESS("They only make or drop a module's data for an object that is judged elsewhere.",
	 bpf_map_free, bpf_map_free_security, bpf_prog_free, bpf_prog_free_security, bpf_token_free,
	 perf_event_alloc, perf_event_free)

/* The kernel itself. */
JUDGED(kernel_module_request)
HARMLESS("It needs CAP_SYS_TIME, and neither a time limit nor a budget follows that clock.", settime)
HARMLESS("A module needs CAP_SYS_MODULE, a kernel CAP_SYS_BOOT, and firmware is a driver's "
	 "choice.",
	 kernel_load_data, kernel_post_load_data)
HARMLESS("The kernel reads a file that has passed file_open, for a load that is checked apart.",
	 kernel_read_file, kernel_post_read_file)
HARMLESS("What lockdown guards also needs a capability, a file or a socket that is judged.",
	 locked_down)
HARMLESS("The kernel's log is not the trail, and capable judges CAP_SYSLOG where the host asks "
	 "for it.",
	 syslog)
HARMLESS("It only announces a step of the boot.", initramfs_populated)

/* Other modules' labels. */
HARMLESS("They only report a module's label to the kernel.",
	 cred_getsecid, cred_getlsmprop, current_getsecid_subj, current_getlsmprop_subj,
	 task_getsecid_obj, task_getlsmprop_obj, inode_getsecid, inode_getlsmprop, ipc_getsecid,
	 ipc_getlsmprop)
HARMLESS("They only recognise a module's label, or turn it into text and back.",
	 ismaclabel, secid_to_secctx, lsmprop_to_secctx, secctx_to_secid, release_secctx)
HARMLESS("They only match a module's labels against the rules of Linux audit.",
	 audit_rule_init, audit_rule_known, audit_rule_match, audit_rule_free)

/* clang-format on */
