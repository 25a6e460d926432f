/*
 * provider_id.c
 *		Deriving payment and refund ids.
 *
 * An id is derived, not drawn, so that a transaction which reached the provider and
 * then rolled back is given the same one again.  The derivation must never change:
 * an upgrade in the middle of such a retry would charge twice.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "common/crypto.h"
#include "money/provider_id.h"

/* Text has no zero byte, so the parts cannot run together. */
static Bytes
derive(const Flow *flow, const Bytes *parts, int count, int32 attempt)
{
	StringInfoData message;
	Digest digest;

	initStringInfo(&message);
	for (int i = 0; i < count; i++)
	{
		Bytes part = bytes_to_utf8(parts[i]);

		appendBinaryStringInfo(&message, part.data, part.len);
		appendStringInfoChar(&message, '\0');
	}
	appendStringInfo(&message, "%d", attempt);

	digest = hmac_sign(flow->salt, &(Bytes){message.data, message.len}, 1);
	return bytes_of_datum(PointerGetDatum(bytes_to_hex(digest.bytes, DIGEST_BYTES)));
}

Bytes
derive_payment_id(const Flow *flow, Bytes order_ref, int32 attempt)
{
	Bytes parts[] = {bytes_of_cstring("payment"), order_ref};

	return derive(flow, parts, lengthof(parts), attempt);
}

Bytes
derive_refund_id(const Flow *flow, Bytes provider_ref, Bytes key, int32 attempt)
{
	Bytes parts[] = {bytes_of_cstring("refund"), provider_ref, key};

	return derive(flow, parts, lengthof(parts), attempt);
}
