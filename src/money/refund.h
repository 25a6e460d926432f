/*
 * refund.h
 *		Beginning, confirming and failing refunds.
 */
#ifndef IDEM_REFUND_H
#define IDEM_REFUND_H

#include "money/ledger.h"
#include "money/rules.h"

typedef struct RefundRequest
{
	Bytes provider_ref;
	Bytes key;
	Numeric amount;
	Duration lease;
} RefundRequest;

/* What idem_refund_begin() tells its caller. */
typedef struct Reservation
{
	Ruling ruling;
	Bytes refund_id;
	Numeric refundable;
} Reservation;

extern Reservation refund_begin(const Flow *flow, const RefundRequest *request,
								WaitBudget *budget);

/* The event is EVENT_CONFIRM or EVENT_FAIL.  False if it changed nothing. */
extern bool refund_settle(const Flow *flow, Bytes refund_id, Event event, Bytes reason,
						  WaitBudget *budget);

#endif
