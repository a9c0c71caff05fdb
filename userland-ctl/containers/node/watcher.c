// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "containers/node/node.h"
#include "containers/node/reconcile.h"

#define TICK_MS	     250
#define RECONCILE_MS 2000 /* even if nothing has changed, for what is to be tried again */

static void receive_changes(struct watch watches[WATCHES], CURLM *transfers)
{
	const CURLMsg *message;
	int count;

	curl_multi_perform(transfers, &count);
	while ((message = curl_multi_info_read(transfers, &count))) {
		CURLMsg ended = *message;

		for (int i = 0; i < WATCHES; i++) {
			if (watches[i].handle == ended.easy_handle)
				watch_ended(&watches[i], transfers, ended.data.result);
		}
	}
}

int watcher_run(struct node_channels channels, char **error)
{
	CURLM *transfers = curl_global_init(CURL_GLOBAL_DEFAULT) ? NULL : curl_multi_init();
	struct curl_waitfd denials = { channels.denials, CURL_WAIT_POLLIN };
	static struct watch watches[WATCHES];
	uint64_t last_reconciled = 0;

	cluster_prepare_watches(watches);
	while (transfers && !curl_multi_poll(transfers, &denials, 1, TICK_MS, NULL)) {
		bool knows_all = true;

		for (int i = 0; i < WATCHES; i++) {
			watch_continue(&watches[i], transfers);
			knows_all &= watches[i].was_listed;
		}
		receive_changes(watches, transfers);
		/* Until then, the selections that an earlier watcher wrote hold. */
		if (knows_all &&
		    (cluster.has_changed || now_ms() - last_reconciled >= RECONCILE_MS)) {
			if (!last_reconciled)
				node_log("ready, with %zu pods and %zu profiles",
					 cluster.pods.count, cluster.profiles.count);
			cluster.has_changed = false;
			selections_reconcile(channels.updates);
			statuses_reconcile();
			last_reconciled = now_ms();
		}
		events_publish(channels.denials);
	}
	return fail(error, EIO, "cannot wait for the API server");
}
