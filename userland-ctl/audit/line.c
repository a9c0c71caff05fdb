// SPDX-License-Identifier: GPL-2.0
#include "audit/line.h"

#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"

#define TIME_CHARACTERS	   "0123456789-T:.Z"
#define LINK_KEY	   ",\"chain\":\""
#define LINK_MEMBER_LENGTH (sizeof(LINK_KEY "\"}") - 1 + DIGEST_LENGTH)

const char *const verdict_names[CORDON_VERDICTS] = { "allow", "deny", "would-deny" };
const char *const change_names[CORDON_PATH_CHANGES] = { "create",     "rename_to",   "write",
							"attributes", "rename_from", "remove" };

struct chain chain_start(void)
{
	struct chain chain = {};

	memset(chain.link.hex, '0', DIGEST_LENGTH);
	return chain;
}

void line_format_time(char text[TIME_LENGTH + 1], uint64_t nanoseconds)
{
	/* When events are many, most fall in the same second as the last. */
	static __thread char whole[TIME_LENGTH + 1];
	static __thread time_t last = -1;
	time_t seconds = (time_t)(nanoseconds / NS_PER_SECOND);
	uint64_t fraction = nanoseconds % NS_PER_SECOND / 1000;
	struct tm parts;

	if (seconds != last)
		strftime(whole, sizeof(whole), "%Y-%m-%dT%H:%M:%S.000000Z",
			 gmtime_r(&seconds, &parts));
	last = seconds;
	memcpy(text, whole, sizeof(whole));
	for (char *digit = text + TIME_LENGTH - 2; fraction; fraction /= 10)
		*digit-- = (char)('0' + fraction % 10);
}

static inline void put_number(byte_vec *out, const char *before, uint64_t number)
{
	char digits[20], *first = text_prepend_number(digits + sizeof(digits), number);

	bytes_append_string(out, before);
	bytes_append(out, first, digits + sizeof(digits) - first);
}

static inline void put_text(byte_vec *out, const char *before, const char *text)
{
	bytes_append_string(out, before);
	if (text)
		text_append_json(out, text);
	else
		bytes_append_string(out, "null");
}

static void put_heading(byte_vec *out, const struct heading *heading, uint64_t seq)
{
	put_number(out, "{\"version\":", TRAIL_VERSION);
	put_number(out, ",\"seq\":", seq);
	put_text(out, ",\"time\":", heading->time);
	put_text(out, ",\"boot_id\":", heading->boot_id);
	put_number(out, ",\"cell\":", heading->cell);
	bytes_append_string(out, ",\"within\":[");
	for (int i = 0; i < CORDON_LABEL_CELLS && heading->within[i]; i++)
		put_number(out, i ? "," : "", heading->within[i]);
	put_number(out, "],\"owner\":", heading->owner);
	put_number(out, ",\"uid\":", heading->uid);
	put_text(out, ",\"verdict\":", verdict_names[heading->verdict]);
	if (*heading->latest)
		put_text(out, ",\"latest\":", heading->latest);
}

/* \xNN may also be what a name really says, so the bytes are given where it does not. */
static void put_exact_object(byte_vec *out, const char *object)
{
	size_t length = strlen(object);
	__free char *hex = zalloc(2 * length + 1);

	text_to_hex(hex, object, length);
	put_text(out, ",\"object_hex\":", hex);
}

static void put_arguments(byte_vec *out, struct wire argv)
{
	bytes_append_string(out, ",\"argv\":[");
	for (size_t at = 0; at < argv.left;) {
		__free char *argument = must(strndup(argv.next + at, argv.left - at));

		put_text(out, at ? "," : "", argument);
		at += strlen(argument) + 1;
	}
	bytes_append_string(out, "]");
}

static void put_bill(byte_vec *out, const struct bill *bill)
{
	__free char *cost = limit_text(LIMIT_SPEND, bill->cost);

	put_number(out, ",\"input_tokens\":", bill->input_tokens);
	put_number(out, ",\"output_tokens\":", bill->output_tokens);
	put_number(out, ",\"cache_read_tokens\":", bill->cache_read_tokens);
	put_number(out, ",\"cache_write_tokens\":", bill->cache_write_tokens);
	bytes_printf(out, ",\"cost_usd\":%s", cost);
	if (bill->is_unknown)
		bytes_append_string(out, ",\"cost_unknown\":true");
	if (bill->status)
		put_number(out, ",\"status\":", bill->status);
}

/* As strings, since few readers of JSON keep all the digits of such a number. */
static void put_process(byte_vec *out, const struct cordon_process *process)
{
	put_number(out, ",\"process\":\"", process->pid);
	put_number(out, "-", process->start);
	put_number(out, "\",\"parent\":\"", process->parent_pid);
	put_number(out, "-", process->parent_start);
	bytes_append_string(out, "\"");
	if (process->login_uid != CORDON_NO_LOGIN)
		put_number(out, ",\"login_uid\":", process->login_uid);
}

static void put_actor(byte_vec *out, const struct entry *entry)
{
	if (entry->user)
		put_text(out, ",\"user\":", entry->user);
	if (entry->process.pid)
		put_process(out, &entry->process);
	if (entry->cwd)
		put_text(out, ",\"cwd\":", entry->cwd);
	if (entry->program_dir)
		put_text(out, ",\"program_dir\":", entry->program_dir);
	if (entry->exit_status && WIFSIGNALED(*entry->exit_status))
		put_number(out, ",\"signal\":", WTERMSIG(*entry->exit_status));
	else if (entry->exit_status)
		put_number(out, ",\"exit_code\":", WEXITSTATUS(*entry->exit_status));
	if (entry->peer)
		put_text(out, ",\"peer\":", entry->peer);
}

static void put_place(byte_vec *out, const struct entry *entry)
{
	if (entry->name)
		put_text(out, ",\"name\":", entry->name);
	for (int i = 0; i < CORDON_LABEL_CELLS && entry->heading.within[i]; i++)
		put_text(out, i ? "," : ",\"within_names\":[", entry->within_names[i]);
	if (entry->heading.within[0])
		bytes_append_string(out, "]");
	if (entry->cgroup)
		put_text(out, ",\"cgroup\":", entry->cgroup);
	if (entry->container)
		put_text(out, ",\"container\":", entry->container);
	if (entry->container_name)
		put_text(out, ",\"container_name\":", entry->container_name);
	if (entry->image)
		put_text(out, ",\"image\":", entry->image);
	if (entry->pod)
		put_text(out, ",\"pod\":", entry->pod);
	if (entry->namespace)
		put_text(out, ",\"namespace\":", entry->namespace);
}

static void put_details(byte_vec *out, const struct entry *entry)
{
	if (entry->reason)
		put_text(out, ",\"reason\":", entry->reason);
	if (entry->kind)
		put_text(out, ",\"kind\":", entry->kind);
	put_place(out, entry);
	put_actor(out, entry);
	if (entry->via)
		put_text(out, ",\"via\":", entry->via);
	if (entry->hash)
		put_text(out, ",\"hash\":", entry->hash);
	if (entry->bill)
		put_bill(out, entry->bill);
	if (entry->call)
		put_number(out, ",\"call\":", entry->call);
	if (entry->question)
		put_number(out, ",\"question\":", entry->question);
	if (entry->refused_by)
		put_number(out, ",\"refused_by\":", entry->refused_by);
	if (entry->count)
		put_number(out, ",\"count\":", entry->count);
	if (entry->object && !text_is_valid(entry->object))
		put_exact_object(out, entry->object);
	if (entry->argv.next)
		put_arguments(out, entry->argv);
	if (entry->argv_cut)
		bytes_append_string(out, ",\"argv_cut\":true");
	if (entry->quiet)
		bytes_append_string(out, ",\"quiet\":true");
	if (entry->folded)
		bytes_append_string(out, ",\"folded\":true");
}

static struct digest link_after(const struct chain *before, const char *body, size_t size)
{
	struct sha256_ctx context;

	sha256_init(&context);
	sha256_update(&context, DIGEST_LENGTH, (const uint8_t *)before->link.hex);
	sha256_update(&context, size, (const uint8_t *)body);
	return digest_finish(&context);
}

void line_append(byte_vec *out, const struct entry *entry, struct chain *chain)
{
	size_t start = out->count;

	put_heading(out, &entry->heading, ++chain->seq);
	put_text(out, ",\"host\":", entry->host);
	put_text(out, ",\"profile\":", entry->profile);
	put_number(out, ",\"pid\":", entry->pid);
	put_text(out, ",\"exe\":", entry->exe);
	put_text(out, ",\"op\":", entry->op);
	put_text(out, ",\"object\":", entry->object);
	put_text(out, ",\"rule\":", entry->rule);
	put_details(out, entry);

	chain->link = link_after(chain, out->items + start, out->count - start);
	bytes_append_string(out, LINK_KEY);
	bytes_append(out, chain->link.hex, DIGEST_LENGTH);
	bytes_append_string(out, "\"}\n");
}

bool line_next(struct wire *text, struct wire *line)
{
	const char *end = text->left ? memchr(text->next, '\n', text->left) : NULL;

	if (!end)
		return false;
	*line = (struct wire){ text->next, end - text->next, false };
	text->next = end + 1;
	text->left -= line->left + 1;
	return true;
}

static bool skip(struct wire *in, const char *expected)
{
	size_t length = strlen(expected);

	if (in->left < length || memcmp(in->next, expected, length))
		return false;
	in->next += length;
	in->left -= length;
	return true;
}

static uint64_t get_number(struct wire *in, const char *before)
{
	uint64_t number = 0;
	int digits = 0;

	in->failed |= !skip(in, before);
	for (; in->left && *in->next >= '0' && *in->next <= '9' && digits < 19;
	     digits++, in->left--)
		number = number * 10 + (*in->next++ - '0');
	in->failed |= !digits;
	return number;
}

static void get_text(struct wire *in, const char *before, char *text, size_t length,
		     const char *alphabet)
{
	in->failed |= !skip(in, before) || in->left < length;
	if (in->failed)
		return;
	memcpy(text, in->next, length);
	text[length] = '\0';
	in->next += length;
	in->left -= length;
	in->failed |= strspn(text, alphabet) != length || !skip(in, "\"");
}

bool line_heading(struct wire line, struct heading *heading)
{
	*heading = (struct heading){};
	line.failed = get_number(&line, "{\"version\":") != TRAIL_VERSION;
	heading->seq = get_number(&line, ",\"seq\":");
	get_text(&line, ",\"time\":\"", heading->time, TIME_LENGTH, TIME_CHARACTERS);
	get_text(&line, ",\"boot_id\":\"", heading->boot_id, BOOT_ID_LENGTH, "0123456789abcdef-");
	heading->cell = get_number(&line, ",\"cell\":");
	line.failed |= !skip(&line, ",\"within\":[");
	for (int i = 0; i < CORDON_LABEL_CELLS && line.left && *line.next != ']'; i++)
		heading->within[i] = get_number(&line, i ? "," : "");
	heading->owner = get_number(&line, "],\"owner\":");
	heading->uid = get_number(&line, ",\"uid\":");
	line.failed |= !skip(&line, ",\"verdict\":\"");
	while (!line.failed && !skip(&line, verdict_names[heading->verdict]))
		line.failed = ++heading->verdict == CORDON_VERDICTS;
	if (skip(&line, "\",\"latest\":"))
		get_text(&line, "\"", heading->latest, TIME_LENGTH, TIME_CHARACTERS);
	return !line.failed;
}

bool line_chain(struct wire line, struct chain *chain)
{
	struct heading heading;
	struct chain claimed;

	if (line.left < LINK_MEMBER_LENGTH || !line_heading(line, &heading))
		return false;
	line = (struct wire){ line.next + line.left - LINK_MEMBER_LENGTH, LINK_MEMBER_LENGTH,
			      false };
	get_text(&line, LINK_KEY, claimed.link.hex, DIGEST_LENGTH, "0123456789abcdef");
	claimed.seq = heading.seq;
	if (line.failed || !skip(&line, "}"))
		return false;
	*chain = claimed;
	return true;
}

bool line_follows(struct wire line, const struct chain *before)
{
	struct chain claimed;
	struct digest link;

	if (!line_chain(line, &claimed))
		return false;
	link = link_after(before, line.next, line.left - LINK_MEMBER_LENGTH);
	return !strcmp(link.hex, claimed.link.hex);
}

struct wire line_after(struct wire line, const char *key)
{
	const char *found = memmem(line.next, line.left, key, strlen(key));

	if (!found)
		return (struct wire){};
	found += strlen(key);
	return (struct wire){ found, line.next + line.left - found };
}

bool line_is_of_other_user(struct wire line, const char *name)
{
	struct wire value = line_after(line, ",\"user\":");
	__free byte_vec quoted = {};

	if (!value.next)
		return false;
	text_append_json(&quoted, name);
	return !skip(&value, quoted.items);
}

bool heading_is_in(const struct heading *heading, uint64_t id)
{
	for (int i = 0; i < CORDON_LABEL_CELLS && heading->within[i]; i++) {
		if (heading->within[i] == id)
			return true;
	}
	return heading->cell == id;
}
