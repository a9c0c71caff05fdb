// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/authority.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"

#define DAY (24L * 3600)
/* Its key is gone at the next boot. Until then a binding's cell may need it. */
#define AUTHORITY_DAYS 3650
#define HOST_DAYS      1

struct extension {
	int id;
	const char *value;
};

static X509 *authority;
static EVP_PKEY *authority_key, *host_key;
static SSL_CTX *context;

static bool add_extensions(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
	X509V3_CTX about = {};
	bool works = true;

	X509V3_set_ctx(&about, issuer, certificate, NULL, NULL, 0);
	for (; works && extensions->id; extensions++) {
		X509_EXTENSION *extension =
			X509V3_EXT_conf_nid(NULL, &about, extensions->id, extensions->value);

		works = extension && X509_add_ext(certificate, extension, -1);
		X509_EXTENSION_free(extension);
	}
	return works;
}

/* Until there is an authority, it signs itself. */
static X509 *issue(const char *name, EVP_PKEY *key, long days, const struct extension *extensions)
{
	X509 *certificate = must(X509_new()), *issuer = authority ?: certificate;
	uint64_t serial;

	arc4random_buf(&serial, sizeof(serial));
	if (X509_set_version(certificate, X509_VERSION_3) &&
	    ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) &&
	    X509_gmtime_adj(X509_getm_notBefore(certificate), -days * DAY) &&
	    X509_gmtime_adj(X509_getm_notAfter(certificate), days * DAY) &&
	    X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName,
				       MBSTRING_ASC, (const unsigned char *)name, -1, -1, 0) &&
	    X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
	    X509_set_pubkey(certificate, key) && add_extensions(certificate, issuer, extensions) &&
	    X509_sign(certificate, authority_key, EVP_sha256()))
		return certificate;
	X509_free(certificate);
	return NULL;
}

static int openssl_failure(const char *what, char **error)
{
	return fail(error, EIO, "cannot %s: %s", what,
		    ERR_reason_error_string(ERR_get_error()) ?: "OpenSSL gives no reason");
}

static bool print_digest(BIO *out)
{
	unsigned char *key = NULL, digest[SHA256_DIGEST_LENGTH], digits[2 * sizeof(digest)];
	int size = i2d_PUBKEY(authority_key, &key);
	bool works = size > 0 && SHA256(key, size, digest) &&
		     EVP_EncodeBlock(digits, digest, sizeof(digest)) &&
		     BIO_printf(out, AUTHORITY_DIGEST_LINE "%s\n", digits) > 0;

	OPENSSL_free(key);
	return works;
}

int authority_print_new(char **error)
{
	static const struct extension extensions[] = { { NID_basic_constraints,
							 "critical,CA:TRUE,pathlen:0" },
						       { NID_key_usage, "critical,keyCertSign" },
						       { NID_subject_key_identifier, "hash" },
						       {} };
	BIO *out = must(BIO_new_fd(STDOUT_FILENO, BIO_NOCLOSE));

	authority_key = EVP_EC_gen(SN_X9_62_prime256v1);
	authority = authority_key ?
			    issue("Cordon's proxy", authority_key, AUTHORITY_DAYS, extensions) :
			    NULL;
	if (!authority || !print_digest(out) || !PEM_write_bio_X509(out, authority) ||
	    !PEM_write_bio_PrivateKey(out, authority_key, NULL, NULL, 0, NULL, NULL))
		return openssl_failure("make a certificate authority", error);
	return 0;
}

/* HTTP/2 costs more here and has no WebSocket, so it is for clients that offer nothing else. */
static int choose_protocol(SSL *session, const unsigned char **chosen, unsigned char *length,
			   const unsigned char *offered, unsigned int size, void *unused)
{
	static const unsigned char known[] = "\x08http/1.1\x08http/1.0\x02h2";

	if (SSL_select_next_proto((unsigned char **)chosen, length, known, sizeof(known) - 1,
				  offered, size) == OPENSSL_NPN_NEGOTIATED)
		return SSL_TLSEXT_ERR_OK;
	return SSL_TLSEXT_ERR_ALERT_FATAL;
}

int authority_load(const char *pem, char **error)
{
	BIO *in = must(BIO_new_mem_buf(pem, -1));

	authority = PEM_read_bio_X509(in, NULL, NULL, NULL);
	authority_key = PEM_read_bio_PrivateKey(in, NULL, NULL, NULL);
	BIO_free(in);
	host_key = EVP_EC_gen(SN_X9_62_prime256v1);
	context = SSL_CTX_new(TLS_server_method());
	/* These bytes never leave the host, so the cheapest cipher comes first. */
	if (!authority || !authority_key || !host_key || !context ||
	    !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
	    !SSL_CTX_set_ciphersuites(
		    context,
		    "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"))
		return openssl_failure("use the certificate authority", error);
	SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_NO_RENEGOTIATION |
					     SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_mode(context,
			 SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
	return 0;
}

SSL *authority_session_for(const char *host)
{
	__free char *names = format("DNS:%s", host);
	const struct extension extensions[] = { { NID_subject_alt_name, names },
						{ NID_basic_constraints, "critical,CA:FALSE" },
						{ NID_key_usage, "critical,digitalSignature" },
						{ NID_ext_key_usage, "serverAuth" },
						{ NID_authority_key_identifier, "keyid" },
						{} };
	X509 *certificate = issue("An inspected host", host_key, HOST_DAYS, extensions);
	SSL *session = certificate ? SSL_new(context) : NULL;

	if (session && (!SSL_use_cert_and_key(session, certificate, host_key, NULL, true) ||
			!SSL_add1_chain_cert(session, authority)))
		SSL_free(take(session));
	X509_free(certificate);
	return session;
}
