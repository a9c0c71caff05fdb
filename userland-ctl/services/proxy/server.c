// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/server.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <pthread.h>

#include "base/text.h"
#include "base/trust_store.h"

#define CONNECT_TIMEOUT_S 120L
#define BUFFER_SIZE	  (64L << 10)

int servers_init(char **error)
{
	return curl_global_init(CURL_GLOBAL_DEFAULT) ? fail(error, EIO, "libcurl does not start") :
						       0;
}

/* One store for all, since reading it takes far longer than a handshake. */
static CURLcode use_trust_store(CURL *curl, void *tls, void *unused)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct timespec loaded;
	static X509_STORE *store;
	struct timespec changed;
	const char *file = trust_store_find(&changed);

	pthread_mutex_lock(&lock);
	if (!store || memcmp(&changed, &loaded, sizeof(loaded))) {
		X509_STORE_free(store);
		store = must(X509_STORE_new());
		if (file)
			X509_STORE_load_file(store, file);
		X509_STORE_load_path(store, X509_get_default_cert_dir());
		loaded = changed;
	}
	SSL_CTX_set1_cert_store(tls, store);
	pthread_mutex_unlock(&lock);
	return CURLE_OK;
}

bool server_reset(struct server *server)
{
	CURL *curl = server->curl = server->curl ?: must(curl_easy_init());

	curl_easy_reset(curl);
	*server->trouble = '\0';
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, server->trouble);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, BUFFER_SIZE);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
	return !curl_easy_setopt(curl, CURLOPT_PROXY, "") &&
	       !curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
	       !curl_easy_setopt(curl, CURLOPT_CAINFO, NULL) &&
	       !curl_easy_setopt(curl, CURLOPT_CAPATH, NULL) &&
	       !curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, use_trust_store);
}

static void note_protocol(const SSL *tls, int where, int unused)
{
	struct server *server = SSL_CTX_get_app_data(SSL_get_SSL_CTX(tls));
	const unsigned char *name;
	unsigned int length;

	if (!(where & SSL_CB_HANDSHAKE_DONE))
		return;
	SSL_get0_alpn_selected(tls, &name, &length);
	server->lacks_http2 = length != strlen("h2") || memcmp(name, "h2", length);
}

static CURLcode offer_http2(CURL *curl, void *tls, void *server)
{
	static const unsigned char protocols[] = "\2h2\10http/1.1";

	SSL_CTX_set_info_callback(tls, note_protocol);
	if (!SSL_CTX_set_app_data(tls, server) ||
	    SSL_CTX_set_alpn_protos(tls, protocols, sizeof(protocols) - 1))
		return CURLE_OUT_OF_MEMORY;
	return use_trust_store(curl, tls, NULL);
}

bool server_offer_http2(struct server *server)
{
	return !curl_easy_setopt(server->curl, CURLOPT_SSL_ENABLE_ALPN, 0L) &&
	       !curl_easy_setopt(server->curl, CURLOPT_SSL_CTX_DATA, server) &&
	       !curl_easy_setopt(server->curl, CURLOPT_SSL_CTX_FUNCTION, offer_http2);
}

void server_release(struct server *server)
{
	nghttp2_session_del(take(server->session));
	curl_easy_cleanup(take(server->curl));
}
