// SPDX-License-Identifier: GPL-2.0
/* cordon-fetch: the engine's outgoing HTTP, made inside a cell so that the kernel judges it. */
#include <curl/curl.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/memory.h"
#include "mcp/tools/helper.h"

#define MAX_REDIRECTS	   10L
#define FIRST_ERROR_STATUS 400

struct page {
	byte_vec body;
	bool is_cut;
};

static size_t on_data(char *data, size_t one, size_t size, void *context)
{
	struct page *page = context;
	size_t taken = MIN(size, MAX_HELPER_OUTPUT - page->body.count);

	bytes_append(&page->body, data, taken);
	page->is_cut = taken < size;
	return taken;
}

static int get(const char *url)
{
	char why[CURL_ERROR_SIZE] = "";
	CURL *curl = must(curl_easy_init());
	struct page page = {};
	const char *type = NULL;
	long status = 0;
	CURLcode code;

	if (getenv("SSL_CERT_FILE"))
		curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_DEFAULT_PROTOCOL, "https");
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "cordon/" VERSION);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, why);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &page);
	code = curl_easy_perform(curl);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);

	if (code && !page.is_cut) {
		fprintf(stderr, "cannot fetch %s: %s\n", url,
			*why ? why : curl_easy_strerror(code));
		status = FIRST_ERROR_STATUS;
	} else {
		printf("HTTP %ld %s\n\n", status, type ?: "");
		fwrite(page.body.items ?: "", 1, page.body.count, stdout);
	}
	if (page.is_cut)
		printf("\n[cut after %d bytes]\n", MAX_HELPER_OUTPUT);
	free(page.body.items);
	curl_easy_cleanup(curl);
	return status >= FIRST_ERROR_STATUS;
}

int main(int argc, char **argv)
{
	if (curl_global_init(CURL_GLOBAL_DEFAULT)) {
		fputs("cordon-fetch: libcurl does not start\n", stderr);
		return EXIT_FAILURE;
	}
	if (argc == 4 && !strcmp(argv[1], "get"))
		return get(argv[3]);
	if (argc == 2 && !strcmp(argv[1], "relay"))
		return relay_serve();
	fputs("cordon-fetch: only \"cordon mcp\" starts this\n", stderr);
	return 2;
}
