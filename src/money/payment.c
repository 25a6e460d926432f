/*
 * payment.c
 *		Beginning, confirming, failing and resolving payments, by the table in rules.c.
 *
 * Row n of an order's ledger is attempt n, whether or not its begin was committed.
 * Whatever ends an attempt fills that row, and so moves the order on to its next id.
 * Locking is ledger.c's job.
 */
#include "postgres.h"

#include "common/errors.h"
#include "money/payment.h"
#include "money/provider_id.h"

static Payment *
applied_payment(const Ledger *ledger)
{
	ListCell *cell;

	foreach(cell, ledger->payments)
	{
		if (((Payment *) lfirst(cell))->state == PAYMENT_APPLIED)
			return lfirst(cell);
	}
	return NULL;
}

static Payment *
open_attempt(const Ledger *ledger)
{
	Payment *last = ledger->payments != NIL ? llast(ledger->payments) : NULL;

	return last != NULL && last->state == PAYMENT_OPEN ? last : NULL;
}

/* The open attempt, or else the row that comes next, which has no id yet. */
static Payment *
current_attempt(const Ledger *ledger)
{
	Payment *payment = open_attempt(ledger);

	if (payment != NULL)
		return payment;
	payment = palloc(sizeof(Payment));
	*payment = (Payment){.flow = ledger->flow->name,
						 .order_ref = ledger->order.ref,
						 .attempt = list_length(ledger->payments) + 1,
						 .amount = ledger->order.amount,
						 .currency = ledger->order.currency,
						 .reserved = int64_to_numeric(0),
						 .created_at = ledger->now,
						 .lease_until = NO_TIME,
						 .resolved_at = NO_TIME};
	payment->refunded = payment->reserved;
	return payment;
}

static Bytes
id_of(const Ledger *ledger, const Payment *payment)
{
	if (payment->payment_id.data != NULL)
		return payment->payment_id;
	return derive_payment_id(ledger->flow, payment->order_ref, payment->attempt);
}

/* The status counts too, for an order that was paid before its flow or outside it. */
static Standing
standing_of(const Ledger *ledger)
{
	const Order *order = &ledger->order;
	const Payment *attempt = open_attempt(ledger);

	if (applied_payment(ledger) != NULL || order->status == STATUS_PAID ||
		order->status == STATUS_REFUNDED)
		return ORDER_PAID;
	if (order->status != STATUS_UNPAID)
		return ORDER_CLOSED;
	if (attempt == NULL)
		return ORDER_UNPAID;
	return attempt->lease_until > ledger->now ? ORDER_LIVE : ORDER_LAPSED;
}

/* A currency can be missing only where the flow has none. */
static bool
same_sum(Numeric amount, Bytes currency, Numeric other_amount, Bytes other_currency)
{
	if (compare_amounts(amount, other_amount) != 0)
		return false;
	if (currency.data == NULL || other_currency.data == NULL)
		return true;
	currency = bytes_trimmed(currency);
	other_currency = bytes_trimmed(other_currency);
	return currency.len == other_currency.len &&
		   pg_strncasecmp(currency.data, other_currency.data, currency.len) == 0;
}

static bool
order_costs(const Order *order, Numeric amount, Bytes currency)
{
	return order_has_price(order) &&
		   same_sum(order->amount, order->currency, amount, currency);
}

static Charge
charge_of(Ruling ruling, const Payment *payment)
{
	return (Charge){ruling, payment->payment_id, payment->amount, payment->currency};
}

static Charge
start_attempt(Ledger *ledger, Ruling ruling, Duration lease)
{
	const Order *order = &ledger->order;
	Payment *attempt = current_attempt(ledger);

	if (ruling == RULE_NEW)
		order_check_price(order);
	else if (!order_costs(order, attempt->amount, attempt->currency))
		ereport(
			ERROR, errcode(ERRCODE_IDEM_MISMATCH),
			errmsg("amount or currency of order \"%.*s\" changed under an open attempt",
				   order->ref.len, order->ref.data),
			errhint(
				"Ask the provider about payment %.*s, then call idem_pay_confirm() or idem_pay_fail().",
				attempt->payment_id.len, attempt->payment_id.data));

	attempt->state = PAYMENT_OPEN;
	attempt->payment_id = id_of(ledger, attempt);
	attempt->lease_until = time_after(ledger->now, lease);
	ledger_put(ledger, attempt);
	return charge_of(ruling, attempt);
}

Charge
payment_begin(const Flow *flow, OrderId id, Duration lease, WaitBudget *budget)
{
	Ledger ledger;
	const Order *order = &ledger.order;
	Ruling ruling;
	Charge charge;

	ledger_open_order(&ledger, flow, id, budget);
	ruling = rule_for(standing_of(&ledger), EVENT_BEGIN);

	/* Polling would hold the order's lock, which the confirm that we await needs. */
	if (ruling == RULE_BUSY)
		raise_in_progress(order_subject(order->ref),
						  seconds_until(open_attempt(&ledger)->lease_until, ledger.now));
	if (ruling == RULE_REFUSE)
		raise_not_payable(order);

	if (ruling != RULE_DONE)
		charge = start_attempt(&ledger, ruling, lease);
	else if (applied_payment(&ledger) != NULL)
		charge = charge_of(ruling, applied_payment(&ledger));
	else
		charge = (Charge){ruling, NO_TEXT, order->amount, order->currency};
	ledger_close(&ledger);
	return charge;
}

static PaymentState
judge(const Ledger *ledger, const Arrival *arrival)
{
	Event event = order_costs(&ledger->order, arrival->amount, arrival->currency)
					  ? EVENT_CONFIRM
					  : EVENT_CONFIRM_OTHER_AMOUNT;

	switch (rule_for(standing_of(ledger), event))
	{
		case RULE_APPLY:
			return PAYMENT_APPLIED;
		case RULE_SECOND_PAYMENT:
			return PAYMENT_SECOND;
		case RULE_WRONG_AMOUNT:
			return PAYMENT_WRONG_AMOUNT;
		default:
			return PAYMENT_WRONG_STATE;
	}
}

/* Once anyone has acted on a payment, what it was said to be cannot change. */
static void
check_can_judge_again(const Payment *known)
{
	const char *obstacle = NULL;

	if (known->state == PAYMENT_APPLIED)
		obstacle = "applied";
	else if (sign_of(known->reserved) > 0)
		obstacle = "refunded, or is being refunded";
	else if (known->resolved_at != NO_TIME)
		obstacle = "resolved";

	if (obstacle != NULL)
		ereport(
			ERROR, errcode(ERRCODE_IDEM_MISMATCH),
			errmsg("payment \"%.*s\" was recorded with another order, amount or currency",
				   known->provider_ref.len, known->provider_ref.data),
			errdetail("It has been %s.", obstacle),
			errhint("Give the provider's own id of this payment as provider_ref."));
}

/* The row stays behind, so that its order's later attempts keep their ids. */
static void
move_out(Ledger *ledger, Payment *known)
{
	known->note = bytes_of_cstring(psprintf(
		"payment %.*s moved to order %.*s", known->provider_ref.len,
		known->provider_ref.data, ledger->order.ref.len, ledger->order.ref.data));
	known->provider_ref = NO_TEXT;
	known->state = PAYMENT_MOVED;
	ledger_put(ledger, known);
}

/* The row that records this arrival, or NULL if one does already. */
static Payment *
row_for(Ledger *ledger, const Arrival *arrival)
{
	Payment *known = ledger_find_reference(ledger, arrival->provider_ref);
	bool same_order;

	if (known == NULL)
		return current_attempt(ledger);

	same_order = bytes_equal(known->order_ref, ledger->order.ref);
	if (same_order &&
		same_sum(known->amount, known->currency, arrival->amount, arrival->currency))
		return NULL;
	check_can_judge_again(known);
	if (same_order)
		return known;
	move_out(ledger, known);
	return current_attempt(ledger);
}

static Payment *
filled_in(const Ledger *ledger, Payment *payment, const Arrival *arrival)
{
	payment->state = judge(ledger, arrival);
	payment->provider_ref = arrival->provider_ref;
	payment->amount = arrival->amount;
	payment->currency = arrival->currency;
	payment->lease_until = NO_TIME;
	return payment;
}

/* Returns NULL for a duplicate. */
static Payment *
record_arrival(Ledger *ledger, const Arrival *arrival)
{
	/* An order's first reference is nearly always new; if not, the index says so. */
	for (bool look = ledger->payments != NIL;; look = true)
	{
		Payment *payment = look ? row_for(ledger, arrival) : current_attempt(ledger);

		if (payment == NULL ||
			ledger_try_put(ledger, filled_in(ledger, payment, arrival)))
			return payment;
		if (look)
			ledger_read_again(ledger);
	}
}

const Payment *
payment_confirm(const Flow *flow, OrderId id, const Arrival *arrival, Jsonb *changes,
				WaitBudget *budget)
{
	Ledger ledger;
	Payment *payment;

	ledger_open_order(&ledger, flow, id, budget);
	payment = record_arrival(&ledger, arrival);
	ledger_close(&ledger);

	if (payment != NULL && payment->state == PAYMENT_APPLIED)
		order_mark_paid(&ledger.order, changes);
	return payment;
}

static void
check_is_older_id(const Ledger *ledger, Bytes payment_id)
{
	ListCell *cell;

	foreach(cell, ledger->payments)
	{
		if (bytes_equal(id_of(ledger, lfirst(cell)), payment_id))
			return;
	}
	ereport(
		ERROR, errcode(ERRCODE_IDEM_NOT_FOUND),
		errmsg("order \"%.*s\" has no attempt with payment id \"%.*s\"",
			   ledger->order.ref.len, ledger->order.ref.data, payment_id.len,
			   payment_id.data),
		errhint("Give the payment_id that idem_pay_begin() returned for this order."));
}

bool
payment_fail(const Flow *flow, OrderId id, Bytes payment_id, Bytes reason,
			 WaitBudget *budget)
{
	Ledger ledger;
	Payment *attempt;
	bool ended = false;

	ledger_open_order(&ledger, flow, id, budget);
	attempt = current_attempt(&ledger);
	if (!bytes_equal(id_of(&ledger, attempt), payment_id))
		check_is_older_id(&ledger, payment_id);
	else if (rule_for(standing_of(&ledger), EVENT_FAIL) == RULE_FAIL)
	{
		attempt->state = PAYMENT_FAILED;
		attempt->payment_id = payment_id;
		attempt->lease_until = NO_TIME;
		attempt->note = reason;
		ledger_put(&ledger, attempt);
		ended = true;
	}
	ledger_close(&ledger);
	return ended;
}

/* The order is left out: whoever resolves may have no rights on its table. */
bool
payment_resolve(const Flow *flow, Bytes provider_ref, Bytes note, WaitBudget *budget)
{
	Ledger ledger;
	Payment *payment = ledger_open_payment(&ledger, flow, provider_ref, false, budget);
	bool needed_attention = payment->attention.data != NULL;

	if (needed_attention)
	{
		payment->resolved_at = ledger.now;
		payment->note = note;
		ledger_put(&ledger, payment);
	}
	ledger_close(&ledger);
	return needed_attention;
}

/* Reads as a SELECT would, and locks nothing. */
List *
payment_list(const Flow *flow, Bytes order_id, Bytes payment_id)
{
	Bytes order_ref = order_id.data ? order_ref_of_text(flow, order_id) : NO_TEXT;
	PaymentStore store;
	List *payments;

	payments_open(&store, false);
	payments = payment_id.data ? payments_read_id(&store, flow->name, payment_id)
							   : payments_read_order(&store, flow->name, order_ref);
	payments_close(&store);

	if (payments != NIL && order_ref.data != NULL &&
		!bytes_equal(((Payment *) linitial(payments))->order_ref, order_ref))
		return NIL;
	return payments;
}
