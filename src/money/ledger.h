/*
 * ledger.h
 *		An order and its payments, locked for one call.
 */
#ifndef IDEM_LEDGER_H
#define IDEM_LEDGER_H

#include "money/amount.h"
#include "money/order.h"
#include "store/payments.h"

typedef struct Ledger
{
	const Flow *flow;
	WaitBudget *budget;
	Order order;
	PaymentStore store;
	List *payments;	 /* oldest first; only the last can be open */
	TimestampTz now; /* read after the waits */
} Ledger;

extern void ledger_open_order(Ledger *ledger, const Flow *flow, OrderId id,
							  WaitBudget *budget);
extern Payment *ledger_open_payment(Ledger *ledger, const Flow *flow, Bytes provider_ref,
									bool with_order, WaitBudget *budget);
extern void ledger_close(Ledger *ledger);

extern Payment *ledger_find_reference(Ledger *ledger, Bytes provider_ref);
extern bool ledger_try_put(Ledger *ledger, Payment *payment);
extern void ledger_put(Ledger *ledger, Payment *payment);
extern void ledger_read_again(Ledger *ledger);

extern Numeric payment_refundable(const Payment *payment);

#endif
