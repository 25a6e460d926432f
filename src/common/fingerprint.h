/*
 * fingerprint.h
 *		The canonical hash of a request.
 */
#ifndef IDEM_FINGERPRINT_H
#define IDEM_FINGERPRINT_H

#include "utils/jsonb.h"

#include "common/crypto.h"

/* A call with no request at all has no fingerprint, which is the zeroed struct. */
typedef struct Fingerprint
{
	bool present;
	Digest digest;
} Fingerprint;

extern Fingerprint fingerprint_request(NullableDatum request, NullableDatum body,
									   NullableDatum args);
extern bool fingerprint_equal(const Fingerprint *a, const Fingerprint *b);

/* The pieces of the canonical form, for other hashes that must never change. */
extern void canonical_header(Hasher *hasher, char tag, uint32 count);
extern void canonical_text(Hasher *hasher, Bytes string);
extern void canonical_jsonb(Hasher *hasher, Jsonb *jsonb);

#endif
