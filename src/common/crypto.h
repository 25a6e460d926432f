/*
 * crypto.h
 *		SHA-256, HMAC and random bytes.
 */
#ifndef IDEM_CRYPTO_H
#define IDEM_CRYPTO_H

#include "common/bytes.h"

/* Digests and signatures are cut to 128 bits. */
#define DIGEST_BYTES 16

typedef struct Digest
{
	uint8 bytes[DIGEST_BYTES];
} Digest;

/* Gathers small pieces for OpenSSL.  Only one may be in use at a time. */
typedef struct Hasher
{
	int used;
	char buffer[1024];
} Hasher;

extern void hasher_begin(Hasher *hasher);
extern void hasher_flush(Hasher *hasher, const void *data, int len);
extern Digest hasher_end(Hasher *hasher);

static inline void
hasher_add(Hasher *hasher, const void *data, int len)
{
	if (len > (int) sizeof(hasher->buffer) - hasher->used)
		hasher_flush(hasher, data, len);
	else
	{
		memcpy(hasher->buffer + hasher->used, data, len);
		hasher->used += len;
	}
}

extern Digest hmac_sign(Bytes key, const Bytes *parts, int count);
extern bool digest_equal(const Digest *a, const Digest *b);

extern void random_bytes(void *out, int len);

#endif
