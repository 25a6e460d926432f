/*
 * ledger.c
 *		Locking an order and its payments, and writing a payment back.
 *
 * Locks are taken on the user's row, then on the ledger, and are kept until the
 * transaction ends.  Refunds lock the order too, because their callers often go on
 * to update it.  The user's row is updated only after ledger_close(), since its
 * triggers may call us again.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "common/errors.h"
#include "keys/durability.h"
#include "money/ledger.h"

Numeric
payment_refundable(const Payment *payment)
{
	if (payment->provider_ref.data == NULL ||
		compare_amounts(payment->reserved, payment->amount) > 0)
		return int64_to_numeric(0);
	return numeric_sub_opt_error(payment->amount, payment->reserved, NULL);
}

static void
lock_payments(Ledger *ledger, Bytes order_ref)
{
	payments_open(&ledger->store, true);
	ledger->payments = payments_lock_order(&ledger->store, ledger->flow->name, order_ref,
										   ledger->budget);
	ledger->now = GetCurrentTimestamp();
}

static bool
order_has_ledger(const Ledger *ledger)
{
	PaymentStore store;
	bool found;

	payments_open(&store, true);
	found = payments_await_order(&store, ledger->flow->name, ledger->order.ref,
								 ledger->budget);
	payments_close(&store);
	return found;
}

/* Raises ID005 for an order that is not in its table and never had a payment begun. */
void
ledger_open_order(Ledger *ledger, const Flow *flow, OrderId id, WaitBudget *budget)
{
	ledger->flow = flow;
	ledger->budget = budget;
	order_lock(flow, id, budget, &ledger->order);
	if (!ledger->order.exists)
	{
		if (!order_has_ledger(ledger))
			raise_row_not_found(&ledger->order.id);

		/* It may have been committed just now, together with its first attempt. */
		order_lock(flow, id, budget, &ledger->order);
	}
	lock_payments(ledger, ledger->order.ref);
}

static Payment *
find_in(List *payments, Bytes provider_ref)
{
	ListCell *cell;

	foreach(cell, payments)
	{
		Payment *payment = lfirst(cell);

		if (payment->provider_ref.data &&
			bytes_equal(payment->provider_ref, provider_ref))
			return payment;
	}
	return NULL;
}

static Bytes
locate_payment(const Flow *flow, Bytes provider_ref, WaitBudget *budget)
{
	PaymentStore store;
	Bytes order_ref;

	payments_open(&store, true);
	order_ref = payments_locate(&store, flow->name, provider_ref, true, budget);
	payments_close(&store);
	if (order_ref.data == NULL)
		ereport(ERROR, errcode(ERRCODE_IDEM_NOT_FOUND),
				errmsg("payment \"%.*s\" does not exist in flow \"%.*s\"",
					   provider_ref.len, provider_ref.data, flow->name.len,
					   flow->name.data),
				errhint("Give the provider_ref that idem_pay_confirm() was given."));
	return order_ref;
}

/* Opens the ledger that has this reference, or raises ID005. */
Payment *
ledger_open_payment(Ledger *ledger, const Flow *flow, Bytes provider_ref, bool with_order,
					WaitBudget *budget)
{
	ledger->flow = flow;
	ledger->budget = budget;
	for (;;)
	{
		Bytes order_ref = locate_payment(flow, provider_ref, budget);
		Payment *payment;

		if (with_order)
			order_lock(flow, order_id_of_ref(order_ref), budget, &ledger->order);
		lock_payments(ledger, order_ref);
		payment = find_in(ledger->payments, provider_ref);
		if (payment != NULL)
			return payment;

		/* It moved to another order while we waited. */
		ledger_close(ledger);
		CHECK_FOR_INTERRUPTS();
	}
}

void
ledger_close(Ledger *ledger)
{
	payments_close(&ledger->store);
}

/* The payment with this reference, under any order of the flow, locked; or NULL. */
Payment *
ledger_find_reference(Ledger *ledger, Bytes provider_ref)
{
	Payment *payment = find_in(ledger->payments, provider_ref);
	Bytes flow = ledger->flow->name;

	while (payment == NULL)
	{
		Bytes order_ref =
			payments_locate(&ledger->store, flow, provider_ref, false, ledger->budget);
		List *payments;

		if (order_ref.data == NULL)
			return NULL;
		payments = payments_lock_order(&ledger->store, flow, order_ref, ledger->budget);

		/* The first look can miss our own ledger while a resolve is updating it. */
		if (bytes_equal(order_ref, ledger->order.ref))
			ledger->payments = payments;
		payment = find_in(payments, provider_ref);
		CHECK_FOR_INTERRUPTS();
	}
	return payment;
}

static Bytes
attention_for(const Payment *payment)
{
	if (payment->provider_ref.data == NULL || payment->resolved_at != NO_TIME)
		return NO_TEXT;
	if (compare_amounts(payment->reserved, payment->amount) > 0)
		return bytes_of_cstring("over_refunded");
	if (payment->repeated_refunds > 0)
		return bytes_of_cstring("second_refund");
	if (payment->state != PAYMENT_APPLIED &&
		compare_amounts(payment->refunded, payment->amount) < 0)
		return bytes_of_cstring(payment_state_words[payment->state]);
	return NO_TEXT;
}

/*
 * Whoever commits this goes on to call the provider or to acknowledge it, and neither
 * can be taken back after a crash, so the commit is made durable.
 */
bool
ledger_try_put(Ledger *ledger, Payment *payment)
{
	payment->attention = attention_for(payment);
	payment->updated_at = ledger->now;
	durability_require();
	return payments_try_put(&ledger->store, payment);
}

/* For a row with no new reference, whose only twin can be a rival's first attempt. */
void
ledger_put(Ledger *ledger, Payment *payment)
{
	if (!ledger_try_put(ledger, payment))
		raise_in_progress(order_subject(payment->order_ref), 1);
}

/* After a new row has met a twin that came since we looked. */
void
ledger_read_again(Ledger *ledger)
{
	if (ledger->budget->left == 0)
		raise_in_progress(order_subject(ledger->order.ref), 1);
	wait_and_poll(ledger->budget);
	ledger_close(ledger);
	lock_payments(ledger, ledger->order.ref);
}
