// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/login.h"

#include <errno.h>
#include <nettle/base64.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "audit/digest.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "services/proxy/parse/sigv4.h"

#define MAX_LOGIN_SIZE	(64 << 10)
#define TOKEN_SECONDS	3600
#define MARGIN_SECONDS	300
#define TOKEN_TIMEOUT_S 30L
#define GOOGLE_SCOPE	"https://www.googleapis.com/auth/cloud-platform"

static pthread_mutex_t token_lock = PTHREAD_MUTEX_INITIALIZER;

int login_read(struct upstream *upstream, char **error)
{
	static const char *const needed[CLOUDS][3] = {
		[CLOUD_BEDROCK] = { "AccessKeyId", "SecretAccessKey", "AccessKeyId" },
		[CLOUD_VERTEX] = { "client_email", "private_key", "token_uri" }
	};
	const char *file = upstream->provider.key_file, *why;
	__free byte_vec text = {};
	int ret = read_file(file, MAX_LOGIN_SIZE, &text);

	if (ret)
		return fail_on(error, ret, "cannot read %s", file);
	if (json_parse_strictly(wire_from(&text), &upstream->login, &why))
		return fail(error, EINVAL, "%s must hold JSON: %s", file, why);
	for (size_t i = 0; i < ARRAY_SIZE(*needed); i++) {
		if (!json_member_string(upstream->login, needed[upstream->provider.cloud][i]))
			return fail(error, EINVAL, "%s has no \"%s\"", file,
				    needed[upstream->provider.cloud][i]);
	}
	if (upstream->provider.cloud == CLOUD_VERTEX &&
	    !text_after(json_member_string(upstream->login, "token_uri"), "https://"))
		return fail(error, EINVAL, "%s: \"token_uri\" must begin with https://", file);
	free(upstream->key);
	upstream->key = take(text.items);
	return 0;
}

static void append_for_url(byte_vec *out, const void *data, size_t size)
{
	__free char *digits = zalloc(BASE64_ENCODE_LENGTH(size) + BASE64_ENCODE_FINAL_LENGTH + 1);
	struct base64_encode_ctx encoder;

	base64url_encode_init(&encoder);
	base64_encode_final(&encoder, digits + base64_encode_update(&encoder, digits, size, data));
	bytes_append(out, digits, strcspn(digits, "="));
}

/* RFC 7523. */
static bool append_assertion(byte_vec *out, json_object *login)
{
	static const char header[] = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
	__json json_object *claims =
		json_build("iss", json_from_text(json_member_string(login, "client_email")), "aud",
			   json_from_text(json_member_string(login, "token_uri")), "scope",
			   json_from_text(GOOGLE_SCOPE), "iat", json_object_new_int64(time(NULL)),
			   "exp", json_object_new_int64(time(NULL) + TOKEN_SECONDS));
	BIO *in = must(BIO_new_mem_buf(json_member_string(login, "private_key"), -1));
	EVP_PKEY *key = PEM_read_bio_PrivateKey(in, NULL, NULL, "");
	EVP_MD_CTX *signer = must(EVP_MD_CTX_new());
	unsigned char signature[1024];
	size_t start = out->count, size = sizeof(signature);
	bool is_signed;

	append_for_url(out, header, strlen(header));
	bytes_append_string(out, ".");
	append_for_url(out, json_line(claims), strlen(json_line(claims)));
	is_signed =
		key && EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key) > 0 &&
		EVP_DigestSign(signer, signature, &size, (const unsigned char *)out->items + start,
			       out->count - start) > 0;
	bytes_append_string(out, ".");
	append_for_url(out, signature, is_signed ? size : 0);
	EVP_MD_CTX_free(signer);
	EVP_PKEY_free(key);
	BIO_free(in);
	return is_signed;
}

static size_t gather(char *data, size_t one, size_t size, void *reply)
{
	bytes_append(reply, data, size);
	return ((byte_vec *)reply)->count > MAX_LOGIN_SIZE ? 0 : size;
}

static int fetch_token(struct upstream *upstream, CURL *curl, char **error)
{
	__free byte_vec form = {}, text = {};
	__json json_object *reply = NULL;
	const char *token, *why;
	CURLcode code;

	bytes_append_string(
		&form,
		"grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion=");
	if (!append_assertion(&form, upstream->login))
		return fail(error, EINVAL, "its \"private_key\" cannot sign");
	curl_easy_setopt(curl, CURLOPT_URL, json_member_string(upstream->login, "token_uri"));
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, form.items);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, TOKEN_TIMEOUT_S);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, gather);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &text);
	code = curl_easy_perform(curl);
	if (code)
		return fail(error, EIO, "%s", curl_easy_strerror(code));
	json_parse_strictly(wire_from(&text), &reply, &why);
	token = json_member_string(reply, "access_token");
	if (!token || credential_check(&(struct credential){ "" }, token, error))
		return fail(error, EACCES, "%.200s",
			    json_member_string(reply, "error_description") ?: "it gave no token");
	free(upstream->token);
	upstream->token = copy_string(token);
	upstream->token_expires =
		time(NULL) + json_object_get_int(json_member(reply, "expires_in")) - MARGIN_SECONDS;
	return 0;
}

int login_renew(struct upstream *upstream, CURL *curl, char **error)
{
	int ret = 0;

	pthread_mutex_lock(&token_lock);
	if (upstream->token_expires <= (uint64_t)time(NULL))
		ret = fetch_token(upstream, curl, error);
	pthread_mutex_unlock(&token_lock);
	return ret;
}

static void add_secret(struct exchange *exchange, const char *field, const char *scheme,
		       const char *key)
{
	__free char *value = format("%s%s", scheme, key);

	exchange_add_field(exchange, field, value);
	secrets_add(&exchange->secrets, (struct secret){ field, key });
}

static void add_signature(struct exchange *exchange, const struct upstream *upstream,
			  const char *path)
{
	const char *host = strstr(upstream->provider.root, "://") + strlen("://"),
		   *token = json_member_string(upstream->login, "SessionToken");
	const char *region = strchrnul(strstr(host, "bedrock-runtime"), '.');
	__cleanup(sigv4_release) struct sigv4_claim claim = {
		.service = "bedrock", .names = "host;x-amz-date;x-amz-security-token"
	};
	__free char *target = format("%s%s", strchrnul(host, '/'), path), *authorization = NULL;
	__cleanup(head_release) struct head head = {};
	time_t now = time(NULL);
	char date[sizeof("20010101T000000Z")];

	strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){}));
	region += !!*region;
	claim.key_id = json_member_string(upstream->login, "AccessKeyId");
	claim.day = arena_keep(&claim.arena, must(strndup(date, strcspn(date, "T"))));
	claim.region = arena_keep(&claim.arena, must(strndup(region, strcspn(region, ".:/"))));
	vec_push(&head.fields,
		 { "Host", arena_keep(&claim.arena, must(strndup(host, strcspn(host, "/")))) });
	vec_push(&head.fields, { "X-Amz-Date", date });
	vec_for_each(field, &head.fields)
		exchange_add_field(exchange, field->name, field->value);
	if (token) {
		vec_push(&head.fields, { "X-Amz-Security-Token", token });
		add_secret(exchange, "X-Amz-Security-Token", "", token);
	}
	authorization = sigv4_sign(
		&claim,
		&(struct sigv4_request){
			"POST", target, &head,
			digest_of(exchange->new_body.next, exchange->new_body.left).hex },
		json_member_string(upstream->login, "SecretAccessKey"));
	add_secret(exchange, "Authorization", "", authorization);
}

void login_add_fields(struct exchange *exchange, struct upstream *upstream, const char *key,
		      const char *path)
{
	const struct provider *provider = &upstream->provider;

	if (provider->cloud == CLOUD_VERTEX) {
		pthread_mutex_lock(&token_lock);
		add_secret(exchange, "Authorization", "Bearer ", upstream->token);
		pthread_mutex_unlock(&token_lock);
	} else if (upstream->login) {
		add_signature(exchange, upstream, path);
	} else if (provider->cloud == CLOUD_AZURE) {
		add_secret(exchange, "Api-Key", "", key);
	} else if (provider->cloud || provider->api == API_OPENAI) {
		add_secret(exchange, "Authorization", "Bearer ", key);
	} else {
		add_secret(exchange, provider->api == API_GEMINI ? "X-Goog-Api-Key" : "X-Api-Key",
			   "", key);
	}
}
