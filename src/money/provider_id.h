/*
 * provider_id.h
 *		Payment and refund ids: the idempotency keys that a provider is given.
 */
#ifndef IDEM_PROVIDER_ID_H
#define IDEM_PROVIDER_ID_H

#include "store/flows.h"

extern Bytes derive_payment_id(const Flow *flow, Bytes order_ref, int32 attempt);
extern Bytes derive_refund_id(const Flow *flow, Bytes provider_ref, Bytes key,
							  int32 attempt);

#endif
