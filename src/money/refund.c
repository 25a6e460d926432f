/*
 * refund.c
 *		Beginning, confirming and failing refunds, by the table in rules.c.
 *
 * Each attempt under a key has a row and an id of its own.  The totals are kept on the
 * payment's row, which every change here rewrites under the ledger's lock, so no
 * snapshot can hide a rival's reservation.
 */
#include "postgres.h"

#include "utils/numeric.h"

#include "common/errors.h"
#include "money/provider_id.h"
#include "money/refund.h"
#include "store/refunds.h"

static Standing
standing_of(const Refund *refund, TimestampTz now)
{
	if (refund == NULL)
		return REFUND_IS_NONE;
	if (refund->state == REFUND_OPEN)
		return refund->lease_until > now ? REFUND_IS_LIVE : REFUND_IS_LAPSED;
	return refund->state == REFUND_FAILED ? REFUND_IS_FAILED : REFUND_IS_DONE;
}

/* The attempt that speaks for a key: one that was paid out, or else the latest. */
static Refund *
leading_attempt(List *attempts)
{
	ListCell *cell;

	foreach(cell, attempts)
	{
		if (((Refund *) lfirst(cell))->state == REFUND_REFUNDED)
			return lfirst(cell);
	}
	return attempts != NIL ? llast(attempts) : NULL;
}

static void
put_both(Ledger *ledger, Payment *payment, Refund *refund)
{
	refund->updated_at = ledger->now;
	refunds_put(refund);
	ledger_put(ledger, payment);
}

static void
reserve(const Ledger *ledger, Payment *payment, Numeric amount)
{
	Numeric refundable = payment_refundable(payment);

	if (compare_amounts(amount, refundable) > 0)
		ereport(
			ERROR, errcode(ERRCODE_IDEM_INSUFFICIENT),
			errmsg("refund exceeds what is left of payment \"%.*s\"",
				   payment->provider_ref.len, payment->provider_ref.data),
			errdetail("The refundable amount is %s.", numeric_normalize(refundable)),
			errhint("An open refund counts until idem_refund_fail() frees its amount."));

	/* The provider would round it too.  But whatever arrived must be able to go back. */
	if (compare_amounts(amount, refundable) != 0)
		refuse_rounding(ledger->order.shape.amount, amount);
	payment->reserved = numeric_add_opt_error(payment->reserved, amount, NULL);
}

static Refund *
new_attempt(const Ledger *ledger, const RefundRequest *request, int32 attempt)
{
	Refund *refund = palloc(sizeof(Refund));

	*refund = (Refund){.flow = ledger->flow->name,
					   .provider_ref = request->provider_ref,
					   .key = request->key,
					   .attempt = attempt,
					   .state = REFUND_OPEN,
					   .refund_id = derive_refund_id(ledger->flow, request->provider_ref,
													 request->key, attempt),
					   .amount = request->amount,
					   .created_at = ledger->now};
	return refund;
}

Reservation
refund_begin(const Flow *flow, const RefundRequest *request, WaitBudget *budget)
{
	Ledger ledger;
	Payment *payment =
		ledger_open_payment(&ledger, flow, request->provider_ref, true, budget);
	List *attempts = refunds_of_key(flow->name, request->provider_ref, request->key);
	Refund *refund = leading_attempt(attempts);
	Ruling ruling = rule_for(standing_of(refund, ledger.now), EVENT_BEGIN);

	if (refund != NULL && compare_amounts(refund->amount, request->amount) != 0)
		ereport(
			ERROR, errcode(ERRCODE_IDEM_MISMATCH),
			errmsg("key was used for a refund of another amount from payment \"%.*s\"",
				   request->provider_ref.len, request->provider_ref.data),
			errhint("Use a new key for each refund."));

	if (ruling == RULE_NEW || refund == NULL)
	{
		reserve(&ledger, payment, request->amount);
		refund = new_attempt(&ledger, request, list_length(attempts) + 1);
	}
	else if (ruling == RULE_BUSY)
		raise_in_progress(
			(WaitSubject){"refund", refund->refund_id.data, refund->refund_id.len},
			seconds_until(refund->lease_until, ledger.now));

	if (ruling != RULE_DONE)
	{
		refund->lease_until = time_after(ledger.now, request->lease);
		put_both(&ledger, payment, refund);
	}
	ledger_close(&ledger);
	return (Reservation){ruling, refund->refund_id, payment_refundable(payment)};
}

/* Is another attempt under this refund's key open or paid out? */
static bool
has_twin(List *attempts, const Refund *refund)
{
	ListCell *cell;

	foreach(cell, attempts)
	{
		const Refund *other = lfirst(cell);

		if (other != refund && other->state != REFUND_FAILED)
			return true;
	}
	return false;
}

static void
pay_out(Payment *payment, Refund *refund, bool twinned)
{
	/* The money has gone, so it is recorded even if it was promised elsewhere since. */
	if (refund->state == REFUND_FAILED)
	{
		payment->reserved =
			numeric_add_opt_error(payment->reserved, refund->amount, NULL);
		payment->repeated_refunds += twinned;
		if (twinned || compare_amounts(payment->reserved, payment->amount) > 0)
			payment->resolved_at = NO_TIME;
	}
	payment->refunded = numeric_add_opt_error(payment->refunded, refund->amount, NULL);
	refund->state = REFUND_REFUNDED;
}

static void
decline(Payment *payment, Refund *refund, bool twinned, Bytes reason)
{
	payment->reserved = numeric_sub_opt_error(payment->reserved, refund->amount, NULL);
	payment->repeated_refunds -= twinned;
	refund->state = REFUND_FAILED;
	refund->note = reason;
}

static bool
is_refunded_in_full(const Payment *payment)
{
	return compare_amounts(payment->refunded, payment->amount) >= 0;
}

static const Refund *
locate_refund(const Flow *flow, Bytes refund_id, WaitBudget *budget)
{
	const Refund *refund = refunds_locate(flow->name, refund_id, budget);

	if (refund == NULL)
		ereport(ERROR, errcode(ERRCODE_IDEM_NOT_FOUND),
				errmsg("refund \"%.*s\" does not exist in flow \"%.*s\"", refund_id.len,
					   refund_id.data, flow->name.len, flow->name.data),
				errhint("Commit idem_refund_begin() before calling the provider."));
	return refund;
}

bool
refund_settle(const Flow *flow, Bytes refund_id, Event event, Bytes reason,
			  WaitBudget *budget)
{
	const Refund *found = locate_refund(flow, refund_id, budget);
	Ledger ledger;
	Payment *payment =
		ledger_open_payment(&ledger, flow, found->provider_ref, true, budget);
	List *attempts = refunds_of_key(flow->name, found->provider_ref, found->key);
	bool was_refunded_in_full = is_refunded_in_full(payment);
	Refund *refund;
	Ruling ruling;

	if (found->attempt < 1 || found->attempt > list_length(attempts))
		elog(ERROR, "rows are missing from \"idem.refunds\"");
	refund = list_nth(attempts, found->attempt - 1);

	ruling = rule_for(standing_of(refund, ledger.now), event);
	if (ruling == RULE_APPLY)
		pay_out(payment, refund, has_twin(attempts, refund));
	else if (ruling == RULE_FAIL)
		decline(payment, refund, has_twin(attempts, refund), reason);
	if (ruling != RULE_IGNORE)
	{
		refund->lease_until = NO_TIME;
		put_both(&ledger, payment, refund);
	}
	ledger_close(&ledger);

	if (payment->state == PAYMENT_APPLIED && !was_refunded_in_full &&
		is_refunded_in_full(payment))
		order_mark_refunded(&ledger.order);
	return ruling != RULE_IGNORE;
}
