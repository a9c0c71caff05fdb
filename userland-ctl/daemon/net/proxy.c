// SPDX-License-Identifier: GPL-2.0
#include "daemon/net/proxy.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "base/trust_store.h"
#include "daemon/kernel/secrets.h"
#include "daemon/net/flow.h"
#include "daemon/net/inspection.h"
#include "daemon/net/key_store.h"
#include "daemon/supervisor/channel.h"
#include "daemon/supervisor/services.h"

#define AUTHORITY	     "authority"
#define END_OF_CERTIFICATE   "-----END CERTIFICATE-----\n"
#define MAX_TRUST_STORE_SIZE (16 << 20)

static struct service proxy = { "proxy", .fd_count = SERVICE_SLOT(PROXY_HANDOVER_FD) + 1,
				.program = PROXY_PROGRAM };

int proxy_open_handover(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	proxy.fds[SERVICE_SLOT(PROXY_HANDOVER_FD)] = ends[1];
	return ends[0];
}

/* Only the gate claims flows. */
static void answer_for_route(void *request, void *reply)
{
	if (((struct gate_request *)request)->kind != GATE_CLAIM)
		flow_answer(request, reply);
}

static void answer(void *untyped_request, void *untyped_reply)
{
	struct proxy_request *request = untyped_request;
	struct proxy_reply *reply = untyped_reply;

	if (request->kind != PROXY_AUTHORITY)
		inspection_answer(request, reply);
	else if (secrets_find(SECRETS_OF_PROXY, AUTHORITY, reply->text))
		reply->answer = PROXY_YES;
}

/* Once for each boot, since a program that is running would not notice a new one. */
static int make_authority(char **error)
{
	__free char *daemon = format("%d", getpid());
	__free byte_vec output = {}, pair = {};

	bytes_append(&output, "", 0);
	if (spawn_capture(PROXY_PROGRAM, (char *[]){ "cordon-proxy", AUTHORITY, daemon, NULL },
			  NULL, 0, &output))
		return fail(error, EIO, "cannot run " PROXY_PROGRAM ": %.*s",
			    (int)strcspn(output.items, "\n"), output.items);
	wire_put_string(&pair, AUTHORITY);
	wire_put_string(&pair, output.items);
	return secrets_store(SECRETS_OF_PROXY, wire_from(&pair), error);
}

/* For the clients that no variable can point to a file of PEM. */
static int publish_for_others(const char *bundle)
{
	static const char wgetrc[] = "ca_certificate = " BUNDLE_FILE "\n";
	__free byte_vec key_store = {};

	key_store_from_pem(bundle, &key_store);
	return update_file(KEY_STORE_FILE, key_store.items, key_store.count, 0644) ?:
		       update_file(WGETRC_FILE, wgetrc, strlen(wgetrc), 0644);
}

/* The bundle is kept up with the host's. */
static int publish_authority(const char *pem, char **error)
{
	static struct timespec published;
	const char *end = strstr(pem, END_OF_CERTIFICATE);
	size_t length = end ? end - pem + strlen(END_OF_CERTIFICATE) : 0;
	__free byte_vec bundle = {};
	struct timespec changed;
	const char *store = trust_store_find(&changed);
	int ret = 0;

	if (!memcmp(&changed, &published, sizeof(changed)) && proxy.restart &&
	    !access(BUNDLE_FILE, F_OK))
		return 0;
	mkdir(AUTHORITY_DIR, 0755);
	if (store)
		ret = read_file(store, MAX_TRUST_STORE_SIZE, &bundle);
	bytes_printf(&bundle, "\n%.*s", (int)length, pem);
	ret = ret ?: update_file(AUTHORITY_FILE, pem, length, 0644);
	ret = ret ?: publish_for_others(bundle.items);
	ret = ret ?: update_file(BUNDLE_FILE, bundle.items, bundle.count, 0644);
	if (ret)
		return fail_on(error, ret, "cannot write " BUNDLE_FILE);
	published = changed;
	return 0;
}

static bool open_channel(struct channel *channel, int number)
{
	int *fd = &proxy.fds[SERVICE_SLOT(number)];

	return channel->readable || (*fd = channel_open(channel)) >= 0;
}

int proxy_prepare(char **error)
{
	static struct channel for_route = { sizeof(struct gate_request), sizeof(struct gate_reply),
					    answer_for_route };
	static struct channel for_requests = { sizeof(struct proxy_request),
					       sizeof(struct proxy_reply), answer };
	char pem[MAX_CREDENTIAL_LENGTH + 1];
	int ret = secrets_find(SECRETS_OF_PROXY, AUTHORITY, pem) ? 0 : make_authority(error);

	if (!ret && !*pem && !secrets_find(SECRETS_OF_PROXY, AUTHORITY, pem))
		return fail(error, EPROTO, "the proxy has made no certificate authority");
	ret = ret ?: publish_authority(pem, error);
	if (ret)
		return ret;
	if (!open_channel(&for_route, SERVICE_CHANNEL_FD) ||
	    !open_channel(&for_requests, PROXY_CHANNEL_FD))
		return fail(error, errno, "cannot start the proxy: %m");
	service_start(&proxy);
	return 0;
}
