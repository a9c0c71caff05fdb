// SPDX-License-Identifier: GPL-2.0
/*
 * A token stands for at least one byte, so a request's size bounds its input. Whatever would make
 * the provider add input of its own, or charge another rate, has no bound. So all of a request is
 * checked against lists of what is known to do neither.
 */
#include "services/proxy/meter/estimate.h"

#include <sys/param.h>

#include "base/text.h"
#include "services/proxy/meter/gemini.h"

/* What the provider puts around the messages, and what it says of tools. In tokens. */
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_."
#define FRAMING		256
#define TOOL_FRAMING	8192
/* What writing to OpenAI's cache for 12 hours costs, against 30 minutes. */
#define LONG_BREAKPOINT_RATE 2
#define ANTHROPIC_TTLS	     " 5m 1h "
/* Pictures are scaled down to fit these. */
static const uint64_t picture_tokens[APIS] = { 5000, 50000 };

#define COMMON_MEMBERS " model stream temperature top_p tools tool_choice metadata service_tier "
#define OPENAI_MEMBERS                                                                 \
	" user store stream_options parallel_tool_calls top_logprobs prompt_cache_key" \
	" prompt_cache_options prompt_cache_retention safety_identifier "

static const struct endpoint {
	const char *limit;   /* the member that limits the output */
	const char *members; /* all the others that are known */
} endpoints[CALL_KINDS] = {
	[CALL_MESSAGES] = { "max_tokens",
			    COMMON_MEMBERS "messages system stop_sequences top_k thinking speed"
					   " output_config output_format cache_control"
					   " context_management diagnostics " },
	[CALL_CHAT] = { "max_completion_tokens", COMMON_MEMBERS OPENAI_MEMBERS
			"messages max_tokens n stop seed functions function_call response_format"
			" frequency_penalty presence_penalty logit_bias logprobs reasoning_effort"
			" verbosity " },
	[CALL_RESPONSES] = { "max_output_tokens", COMMON_MEMBERS OPENAI_MEMBERS
			     "input instructions include reasoning text truncation client_metadata " },
	[CALL_EMBEDDINGS] = { NULL, " model input dimensions encoding_format user " },
};

static const char plain_blocks[] =
	" text input_text output_text refusal message thinking redacted_thinking reasoning"
	" reasoning_text tool_use tool_result tool_reference search_result function_call"
	" function_call_output custom_tool_call custom_tool_call_output"
	" tool_addition tool_removal browser_state fallback additional_tools computer_call"
	" computer_call_output local_shell_call local_shell_call_output shell_call shell_call_output"
	" apply_patch_call apply_patch_call_output tool_search_call tool_search_output ";
static const char picture_blocks[] = " image image_url input_image computer_screenshot ";
/* Those that the client runs. Dates follow some of these names. */
static const char client_tools[] =
	" custom function namespace bash text_editor memory wait computer"
	" computer_use_preview apply_patch local_shell ";
/* The same, but each stands for dozens. */
static const char client_toolsets[] = " computer_toolset browser_toolset ";

/* Members whose own members, or whose value, could choose a dearer way to run. */
static const struct rate_member {
	const char *path;
	const char *members;
	const char *values;
} rate_members[] = {
	{ "service_tier", .values = PLAIN_RATES },
	{ "speed", .values = PLAIN_RATES },
	{ "reasoning", " effort summary generate_summary context mode " },
	{ "reasoning.mode", .values = " standard " },
	{ "thinking", " type budget_tokens display block_binding " },
	{ "output_config", " effort format task_budget " },
	{ "text", " format verbosity " },
	{ "cache_control", " type ttl scope " },
	{ "cache_control.ttl", .values = ANTHROPIC_TTLS },
	{ "prompt_cache_options", " mode ttl " },
	{ "prompt_cache_options.ttl", .values = " 30m " },
};

void unbound(struct estimate *estimate, const char *what, const char *name)
{
	if (!estimate->parsed->unbounded_by)
		estimate->parsed->unbounded_by =
			format("there is no bound on the cost of %s \"%.40s\"", what,
			       name && *name && !name[strspn(name, NAME_CHARACTERS)] ? name : "?");
}

/* Its size says nothing of its cost. */
static void survey_picture(struct estimate *estimate, json_object *block)
{
	json_object *url = json_member(block, "image_url");
	const char *data = json_member_string(json_member(block, "source"), "data") ?:
				   json_member_string(url, "url")		    ?:
				   json_string(url);

	estimate->tokens += picture_tokens[estimate->provider->api] - strlen(data ?: "");
}

/* The usage does not say which breakpoint wrote what, so all is charged as the dearest would be. */
static void survey_breakpoint(struct estimate *estimate, json_object *block)
{
	json_object *ttl = json_member(json_member(block, "prompt_cache_breakpoint"), "ttl");
	json_object *control = json_member(json_member(block, "cache_control"), "ttl");

	if (control && !text_is_among(json_string(control), ANTHROPIC_TTLS))
		unbound(estimate, "this value of", "cache_control.ttl");
	if (ttl && !strcmp(json_string(ttl) ?: "", "12h"))
		estimate->has_long_breakpoint = true;
	else if (ttl && strcmp(json_string(ttl) ?: "", "30m"))
		unbound(estimate, "this value of", "prompt_cache_breakpoint.ttl");
}

static bool is_run_by_client(json_object *tool, const char *type)
{
	json_object *environment = json_member(tool, "environment");

	if (!strcmp(type, "shell"))
		return !environment || json_member_is(environment, "type", "local");
	if (!strcmp(type, "tool_search"))
		return json_member_is(tool, "execution", "client");
	return text_is_among(type, client_tools);
}

static void survey_tool(struct estimate *estimate, json_object *tool)
{
	const char *type =
		json_member(tool, "type") ? json_member_string(tool, "type") ?: "" : "custom";
	__free char *undated = must(strndup(type, (strstr(type, "_20") ?: strchr(type, 0)) - type));

	estimate->has_tools = true;
	survey_breakpoint(estimate, tool);
	if (text_is_among(undated, client_toolsets))
		estimate->tokens += TOOL_FRAMING;
	else if (!is_run_by_client(tool, undated))
		unbound(estimate, "the provider's tool", type);
	json_for_each(inner, json_member(tool, "tools"))
		survey_tool(estimate, inner);
}

/* A block can bring tools too. */
static void survey_tools(struct estimate *estimate, json_object *holder)
{
	json_object *added = json_member(json_member(holder, "tool"), "definition");

	estimate->has_tools |= !!json_member(holder, "functions");
	if (added)
		survey_tool(estimate, added);
	json_for_each(tool, json_member(holder, "tools"))
		survey_tool(estimate, tool);
}

/* For an item that has an id and not its substance, the provider reads in what it has stored. */
static bool is_stored(json_object *item, const char *type)
{
	if (!json_member(item, "id"))
		return false;
	if (!type || !strcmp(type, "message"))
		return !json_member(item, "role") || !json_member(item, "content");
	if (!strcmp(type, "reasoning"))
		return !*(json_member_string(item, "encrypted_content") ?: "");
	return !json_member(item, "call_id") && !json_member(item, "output") &&
	       !json_member(item, "arguments") && !json_member(item, "tools") &&
	       !json_member(item, "text");
}

static void survey_content(struct estimate *estimate, json_object *content);

static void survey_block(struct estimate *estimate, json_object *block)
{
	const char *type = json_member_string(block, "type");
	/* A message has a role and a command's result an outcome, and they may have no type. */
	bool needs_type = !json_member(block, "role") && !json_member(block, "outcome");

	survey_breakpoint(estimate, block);
	if (text_is_among(type, picture_blocks) && !json_member(block, "role")) {
		survey_picture(estimate, block);
		return;
	}
	if ((type || needs_type) && !text_is_among(type, plain_blocks))
		unbound(estimate, "content of the type", type);
	if (estimate->parsed->kind == CALL_RESPONSES && is_stored(block, type))
		unbound(estimate, "a stored item of the type", type ?: "message");
	if (json_member(block, "audio"))
		unbound(estimate, "the member", "audio");
	survey_tools(estimate, block);
	survey_content(estimate, json_member(block, "content"));
	survey_content(estimate, json_member(block, "output"));
}

static void survey_content(struct estimate *estimate, json_object *content)
{
	if (json_member_is(content, "type", "computer_screenshot"))
		survey_picture(estimate, content);
	else if (json_is_object(content))
		unbound(estimate, "content of the type", json_member_string(content, "type"));
	json_for_each(block, content) {
		if (json_is_object(block))
			survey_block(estimate, block);
	}
}

static void survey_member(struct estimate *estimate, const char *path, bool is_known,
			  json_object *value)
{
	const struct rate_member *rate = &(struct rate_member){};

	if (!value || provider_is_harmless(estimate->provider, path))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(rate_members); i++)
		rate = strcmp(path, rate_members[i].path) ? rate : &rate_members[i];
	if (!is_known || (rate->values && !text_is_among(json_string(value), rate->values)))
		unbound(estimate, "a member that is not listed as \"harmless\",", path);
	if (!rate->members || !json_is_object(value))
		return;
	json_object_object_foreach(value, member, inner) {
		__free char *longer = format("%s.%s", path, member);

		survey_member(estimate, longer, text_is_among(member, rate->members), inner);
	}
}

static void survey_members(struct estimate *estimate, json_object *body)
{
	const struct endpoint *endpoint = &endpoints[estimate->parsed->kind];

	json_object_object_foreach(body, member, value) {
		if (!endpoint->limit || strcmp(member, endpoint->limit))
			survey_member(estimate, member, text_is_among(member, endpoint->members),
				      value);
	}
	json_for_each(edit, json_member(json_member(body, "context_management"), "edits")) {
		const char *type = json_member_string(edit, "type");

		if (!text_after(type ?: "", "clear_"))
			unbound(estimate, "the edit", type);
	}
}

/* A reply's usage is charged at one price, whatever "harmless" lists. */
static void survey_other_models(struct estimate *estimate)
{
	const struct other_models *others = &estimate->parsed->others;

	for (size_t i = 0; i < others->count; i++) {
		struct price price;

		if (!provider_price(estimate->provider, estimate->parsed->own_prices,
				    others->names[i], &price) ||
		    price.input + price.output + price.cache_read + price.cache_write > 0)
			unbound(estimate, "a second model beside", "model");
	}
}

uint64_t count_in(struct estimate *estimate, json_object *holder, const char *member, int64_t max)
{
	json_object *value = json_member(holder, member);
	int64_t count =
		json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : 0;

	if (count > 0 && count <= max)
		return count;
	if (value)
		unbound(estimate, "this value of", member);
	return 0;
}

static uint64_t output_limit(struct estimate *estimate)
{
	const char *member = endpoints[estimate->parsed->kind].limit;
	uint64_t limit, older;

	/* With a limit of 0, Anthropic only fills its cache. */
	if (!member || (estimate->parsed->kind == CALL_MESSAGES &&
			!strcmp(json_line(json_member(estimate->parsed->body, member)), "0")))
		return 0;
	limit = count_in(estimate, estimate->parsed->body, member, MAX_TOKENS);
	older = count_in(estimate, estimate->parsed->body, "max_tokens", MAX_TOKENS);
	return (MAX(limit, older) ?: estimate->parsed->price.max_output) *
	       (count_in(estimate, estimate->parsed->body, "n", MAX_CHOICES) ?: 1);
}

/* Returns the most output that it permits. */
static uint64_t survey_request(struct estimate *estimate)
{
	json_object *body = estimate->parsed->body;

	survey_members(estimate, body);
	survey_tools(estimate, body);
	survey_content(estimate, json_member(body, "system"));
	survey_content(estimate, json_member(body, "instructions"));
	survey_content(estimate, json_member(body, "messages"));
	survey_content(estimate, json_member(body, "input"));
	return output_limit(estimate);
}

const char *estimate_limit_member(enum call_kind kind)
{
	return endpoints[kind].limit;
}

void estimate_worst(struct model_request *parsed, const struct provider *provider)
{
	const char *text = json_line(parsed->body);
	struct estimate estimate = { parsed, provider, strlen(text) + FRAMING };
	struct price dearest;

	parsed->most.output =
		parsed->kind == CALL_CONTENT ? gemini_survey(&estimate) : survey_request(&estimate);
	survey_other_models(&estimate);
	parsed->most.input = estimate.tokens + (estimate.has_tools ? TOOL_FRAMING : 0);
	if (estimate.has_long_breakpoint)
		parsed->price.cache_write *= LONG_BREAKPOINT_RATE;

	dearest = parsed->price;
	dearest.input = MAX(dearest.input, dearest.cache_read);
	if (provider->api == API_OPENAI || strstr(text, "\"cache_control\""))
		dearest.input = MAX(dearest.input, dearest.cache_write);
	if (provider->api == API_ANTHROPIC && strstr(text, "\"1h\""))
		dearest.input = MAX(dearest.input, dearest.hour_cache_write);
	parsed->worst = cost_of(&parsed->most, &dearest, false);
}
