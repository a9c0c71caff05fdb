// SPDX-License-Identifier: GPL-2.0
/* cordon-oauth: "cordon mcp login" and "logout", and the refresh of any login. It runs in no cell.
 */
#include <curl/curl.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "config/servers/list.h"
#include "oauth/authorize.h"
#include "oauth/tokens.h"
#include "policy/parse/document.h"
#include "policy/resolve/variables.h"

#define EXIT_USAGE 2

static const char usage[] =
	"Usage: cordon mcp login [OPTION]... SERVER\n"
	"       cordon mcp logout [--servers FILE] SERVER\n"
	"Log in to an MCP server on HTTP, or forget that login. SERVER is a URL, or a name in FILE.\n\n"
	"  --servers FILE   the file of servers; the default is .mcp.json\n"
	"  --scope SCOPES   ask for these, and for those of the last login\n"
	"  --client-id ID   a client that you have registered, or the URL of its metadata;\n"
	"                   its secret, if it has one, is read from CORDON_CLIENT_SECRET\n"
	"  --port PORT      for the redirect to http://127.0.0.1:PORT/callback\n";

static int find_url(const char *file, const char *name, char **url, char **error)
{
	__cleanup(server_list_release) struct server_list list = {};
	__free char *path = realpath(file, NULL), *here = get_current_dir_name();
	__free byte_vec text = {};
	const struct server_entry *entry;

	if (strstr(name, "://")) {
		*url = copy_string(name);
		return 0;
	}
	if (load_file(file, MAX_DOCUMENT_SIZE, &text, error))
		return fail(error, ENOENT, "%s; give the server's URL, or --servers", *error);
	if (server_list_parse(file, wire_from(&text),
			      &(struct server_context){ path ?: file, here ?: "/", environ, true },
			      &list, error))
		return -EINVAL;
	entry = vec_find(one, &list.servers, ONE_OF(name, one->name, one->name_in_file));
	if (!entry || !entry->url)
		return fail(error, ENOENT, "%s has no server \"%s\" with a \"url\"", file, name);
	*url = copy_string(entry->url);
	return 0;
}

/* Before the person is put to any trouble. */
static int make_room(const char *file, char **error)
{
	__free char *path = copy_string(file);

	if (strlen(strrchr(file, '/')) > NAME_MAX - 16)
		return fail(error, ENAMETOOLONG, "the server's URL is too long");
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(path, 0700) && errno != EEXIST)
			return fail(error, errno, "cannot make %s: %m", path);
	}
	*strrchr(path, '/') = '\0';
	return access(path, W_OK) ? fail(error, errno, "cannot write in %s: %m", path) : 0;
}

static int log_in(const char *url, const char *file, const struct login_options *options,
		  char **error)
{
	__json json_object *earlier = NULL, *login = json_build();
	int ret = make_room(file, error);

	login_load(file, &earlier, &ignored_error);
	ret = ret ?: authorize(url, options, earlier, login, error);
	ret = ret ?: tokens_save(file, login, error);
	if (!ret)
		print_line(stdout, "Logged in to %s", url);
	return ret;
}

static int log_out(const char *url, const char *file, char **error)
{
	if (!unlink(file))
		return 0;
	return errno == ENOENT ? fail(error, ENOENT, "there is no login to %s", url) :
				 fail(error, errno, "cannot remove %s: %m", file);
}

static int act(int argc, char **argv, char **error)
{
	static const struct option known[] = { { "servers", required_argument, NULL, 'f' },
					       { "scope", required_argument, NULL, 's' },
					       { "client-id", required_argument, NULL, 'c' },
					       { "port", required_argument, NULL, 'p' },
					       { "help", no_argument, NULL, 'h' },
					       {} };
	struct login_options options = {};
	__free char *url = NULL, *file = NULL, *listed = home_from_passwd(getuid());
	const char *servers = ".mcp.json",
		   *home = *(getenv("HOME") ?: "") == '/' ? getenv("HOME") : listed;
	uint64_t port = 0;
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		if (option == 'f')
			servers = optarg;
		else if (option == 's')
			options.scope = optarg;
		else if (option == 'c')
			options.client_id = optarg;
		else if (option != 'p' || !text_to_number(optarg, UINT16_MAX, &port))
			break;
	}
	if (option != -1 || optind != argc - 1) {
		fputs(usage, option == 'h' ? stdout : stderr);
		exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
	}
	if (*(getenv("CORDON_CLIENT_SECRET") ?: ""))
		options.client_secret = getenv("CORDON_CLIENT_SECRET");
	options.port = (unsigned int)port;
	if (!home)
		return fail(error, ENOENT, "you have no home to keep a login in");
	if (find_url(servers, argv[optind], &url, error))
		return -ENOENT;
	file = mcp_login_file(home, url);
	return strcmp(argv[0], "logout") ? log_in(url, file, &options, error) :
					   log_out(url, file, error);
}

static int refresh(const char *file, const char *described, char **error)
{
	__json json_object *object = json_tokener_parse(described ?: "");
	struct login_format format = {};

	/* Once the request is sent, only its reply has a token that works. */
	signal(SIGINT, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	if (described && login_format_read("the format", object, &format, error))
		return -EINVAL;
	return tokens_refresh(file, described ? &format : &mcp_login_format, error);
}

int main(int argc, char **argv)
{
	bool refreshes = argc > 2 && !strcmp(argv[1], "refresh");
	__free char *error = NULL;

	signal(SIGPIPE, SIG_IGN);
	if (argc < 2 || curl_global_init(CURL_GLOBAL_DEFAULT))
		return EXIT_USAGE;
	if (!(refreshes ? refresh(argv[2], argv[3], &error) : act(argc - 1, argv + 1, &error)))
		return EXIT_SUCCESS;
	print_line(stderr, "%s%s", refreshes ? "" : "cordon: ", error);
	return EXIT_FAILURE;
}
