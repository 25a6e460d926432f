/*
 * payment.h
 *		Beginning, confirming, failing and resolving payments.
 */
#ifndef IDEM_PAYMENT_H
#define IDEM_PAYMENT_H

#include "money/ledger.h"
#include "money/rules.h"

/* What idem_pay_begin() tells its caller. */
typedef struct Charge
{
	Ruling ruling;
	Bytes payment_id;
	Numeric amount;
	Bytes currency;
} Charge;

/* Money that the provider says it has taken. */
typedef struct Arrival
{
	Bytes provider_ref;
	Numeric amount;
	Bytes currency;
} Arrival;

extern Charge payment_begin(const Flow *flow, OrderId id, Duration lease,
							WaitBudget *budget);

/* Returns the payment as it was recorded, or NULL for a duplicate. */
extern const Payment *payment_confirm(const Flow *flow, OrderId id,
									  const Arrival *arrival, Jsonb *changes,
									  WaitBudget *budget);
extern bool payment_fail(const Flow *flow, OrderId id, Bytes payment_id, Bytes reason,
						 WaitBudget *budget);
extern bool payment_resolve(const Flow *flow, Bytes provider_ref, Bytes note,
							WaitBudget *budget);

/* A list of Payment.  One of the two ids may be NO_TEXT. */
extern List *payment_list(const Flow *flow, Bytes order_id, Bytes payment_id);

#endif
