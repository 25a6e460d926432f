/*
 * payments.h
 *		The rows of idem.payments.  Those of one order are its ledger.
 */
#ifndef IDEM_PAYMENTS_H
#define IDEM_PAYMENTS_H

#include "common/wait.h"
#include "store/fields.h"

typedef enum PaymentState
{
	PAYMENT_OPEN,
	PAYMENT_FAILED,
	PAYMENT_APPLIED,
	PAYMENT_SECOND,
	PAYMENT_WRONG_AMOUNT,
	PAYMENT_WRONG_STATE,
	PAYMENT_MOVED, /* its provider_ref turned out to be another order's */
	PAYMENT_STATE_COUNT
} PaymentState;

extern const char *const payment_state_words[PAYMENT_STATE_COUNT];

/* The install script describes the fields. */
typedef struct Payment
{
	Bytes flow;
	Bytes order_ref;
	int32 attempt;
	PaymentState state;
	Bytes payment_id;
	Bytes provider_ref;
	Numeric amount;
	Bytes currency;
	Numeric reserved;
	Numeric refunded;
	int32 repeated_refunds;
	Bytes attention;
	Bytes note;
	TimestampTz created_at;
	TimestampTz updated_at;
	TimestampTz lease_until;
	TimestampTz resolved_at;

	DirectRow row; /* zeroed for a payment that is not stored yet */
} Payment;

typedef DirectTable PaymentStore;

extern void payments_open(PaymentStore *store, bool for_write);
extern void payments_close(PaymentStore *store);

extern WaitSubject order_subject(Bytes order_ref);

/* For readers.  The lists are of Payment, oldest first. */
extern List *payments_read_order(PaymentStore *store, Bytes flow, Bytes order_ref);
extern List *payments_read_id(PaymentStore *store, Bytes flow, Bytes payment_id);
extern bool payments_exist(PaymentStore *store, Bytes flow);

/* For writers.  Unless it is "expected", what is being updated can be missed. */
extern Bytes payments_locate(PaymentStore *store, Bytes flow, Bytes provider_ref,
							 bool expected, WaitBudget *budget);
extern bool payments_await_order(PaymentStore *store, Bytes flow, Bytes order_ref,
								 WaitBudget *budget);
extern List *payments_lock_order(PaymentStore *store, Bytes flow, Bytes order_ref,
								 WaitBudget *budget);
extern bool payments_try_put(PaymentStore *store, const Payment *payment);

#endif
