/*
 * crypto.c
 *		SHA-256, HMAC and random bytes.
 *
 * OpenSSL is called directly because PostgreSQL's wrappers tie their contexts to
 * a transaction, and making a context costs several times the hash of a typical
 * request.  Ours are made once and last as long as the backend.
 */
#include "postgres.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "common/crypto.h"

static EVP_MD_CTX *sha256;

static void
check_openssl(bool succeeded)
{
	if (!succeeded)
		elog(ERROR, "could not compute SHA-256 with OpenSSL");
}

static Digest
shorten(const uint8 *full)
{
	Digest digest;

	memcpy(digest.bytes, full, DIGEST_BYTES);
	return digest;
}

void
hasher_begin(Hasher *hasher)
{
	static EVP_MD *algorithm;

	if (algorithm == NULL)
		algorithm = EVP_MD_fetch(NULL, "SHA256", NULL);
	if (sha256 == NULL)
		sha256 = EVP_MD_CTX_new();
	check_openssl(algorithm && sha256 && EVP_DigestInit_ex(sha256, algorithm, NULL));
	hasher->used = 0;
}

/* Hashes what has been gathered, and then this. */
void
hasher_flush(Hasher *hasher, const void *data, int len)
{
	check_openssl(EVP_DigestUpdate(sha256, hasher->buffer, hasher->used) &&
				  EVP_DigestUpdate(sha256, data, len));
	hasher->used = 0;
}

Digest
hasher_end(Hasher *hasher)
{
	uint8 full[EVP_MAX_MD_SIZE];

	hasher_flush(hasher, "", 0);
	check_openssl(EVP_DigestFinal_ex(sha256, full, NULL));
	return shorten(full);
}

/* HMAC-SHA-256 of the parts, joined. */
Digest
hmac_sign(Bytes key, const Bytes *parts, int count)
{
	static EVP_MAC_CTX *hmac;
	uint8 full[EVP_MAX_MD_SIZE];
	size_t len;

	if (hmac == NULL)
	{
		OSSL_PARAM params[] = {
			OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 0),
			OSSL_PARAM_construct_end()};
		EVP_MAC *algorithm = EVP_MAC_fetch(NULL, "HMAC", NULL);
		EVP_MAC_CTX *context = algorithm ? EVP_MAC_CTX_new(algorithm) : NULL;

		EVP_MAC_free(algorithm);
		check_openssl(context && EVP_MAC_CTX_set_params(context, params));
		hmac = context;
	}
	check_openssl(EVP_MAC_init(hmac, (const uint8 *) key.data, key.len, NULL));
	for (int i = 0; i < count; i++)
		check_openssl(EVP_MAC_update(hmac, (const uint8 *) parts[i].data, parts[i].len));
	check_openssl(EVP_MAC_final(hmac, full, &len, sizeof(full)));
	return shorten(full);
}

/* Takes the same time wherever the two differ. */
bool
digest_equal(const Digest *a, const Digest *b)
{
	return CRYPTO_memcmp(a->bytes, b->bytes, DIGEST_BYTES) == 0;
}

/*
 * pg_strong_random() costs the same for 8 bytes as for 512, so it fills a pool.
 * The postmaster never gets here, so no two backends inherit the same bytes.
 */
void
random_bytes(void *out, int len)
{
	static uint8 pool[512];
	static int available;

	Assert(len <= (int) sizeof(pool));
	if (available < len)
	{
		if (!pg_strong_random(pool, sizeof(pool)))
			elog(ERROR, "could not generate random values");
		available = sizeof(pool);
	}
	available -= len;
	memcpy(out, pool + available, len);
}
