/*
 * refunds.h
 *		The rows of idem.refunds.
 */
#ifndef IDEM_REFUNDS_H
#define IDEM_REFUNDS_H

#include "common/wait.h"
#include "store/fields.h"

typedef enum RefundState
{
	REFUND_OPEN,
	REFUND_FAILED,
	REFUND_REFUNDED,
	REFUND_STATE_COUNT
} RefundState;

/* The install script describes the fields. */
typedef struct Refund
{
	Bytes flow;
	Bytes provider_ref;
	Bytes key;
	int32 attempt;
	RefundState state;
	Bytes refund_id;
	Numeric amount;
	Bytes note;
	TimestampTz created_at;
	TimestampTz updated_at;
	TimestampTz lease_until;

	DirectRow row; /* zeroed for a refund that is not stored yet */
} Refund;

/* Locks nothing, so only the identity of what it returns can be relied on. */
extern Refund *refunds_locate(Bytes flow, Bytes refund_id, WaitBudget *budget);

/* For these the caller has locked the payment's ledger.  The list is oldest first. */
extern List *refunds_of_key(Bytes flow, Bytes provider_ref, Bytes key);
extern void refunds_put(const Refund *refund);

#endif
