/*
 * payment_api.c
 *		SQL functions for flows, payments and refunds.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "common/args.h"
#include "common/result.h"
#include "money/flow.h"
#include "money/payment.h"
#include "money/refund.h"

#define DEFAULT_LEASE USECS_PER_MINUTE

PG_FUNCTION_INFO_V1(idem_pay_setup);
PG_FUNCTION_INFO_V1(idem_pay_begin);
PG_FUNCTION_INFO_V1(idem_pay_confirm);
PG_FUNCTION_INFO_V1(idem_pay_fail);
PG_FUNCTION_INFO_V1(idem_pay_get);
PG_FUNCTION_INFO_V1(idem_pay_resolve);
PG_FUNCTION_INFO_V1(idem_refund_begin);
PG_FUNCTION_INFO_V1(idem_refund_confirm);
PG_FUNCTION_INFO_V1(idem_refund_fail);

static OrderId
arg_order_id(FunctionCallInfo fcinfo, int n)
{
	return (OrderId){arg_required(fcinfo, n, "order_id"),
					 get_fn_expr_argtype(fcinfo->flinfo, n)};
}

static Bytes
arg_reference(FunctionCallInfo fcinfo, int n, const char *name)
{
	return arg_identifier(fcinfo, n, name, MAX_NAME_BYTES);
}

static Bytes
arg_note(FunctionCallInfo fcinfo, int n, const char *name)
{
	NullableDatum note = arg_payload(fcinfo, n, name);

	return note.isnull ? NO_TEXT : bytes_of_datum(note.value);
}

static Numeric
arg_amount(FunctionCallInfo fcinfo, int n)
{
	Numeric amount = DatumGetNumeric(arg_required(fcinfo, n, "amount"));

	check_positive_amount(amount, "amount");
	return amount;
}

static const char *
arg_status(FunctionCallInfo fcinfo, int n, const char *name)
{
	Bytes status = arg_identifier(fcinfo, n, name, MAX_NAME_BYTES);

	return pnstrdup(status.data, status.len);
}

static NullableDatum
acquired_column(Ruling ruling)
{
	return not_null(BoolGetDatum(ruling != RULE_DONE));
}

static NullableDatum
outcome_column(Ruling ruling, const char *done)
{
	return not_null(CStringGetTextDatum(ruling == RULE_DONE	 ? done
										: ruling == RULE_NEW ? "new"
															 : "recovered"));
}

/*
 * (flow, tbl, unpaid, paid, refunded, id_column, status_column, amount_column,
 * currency_column, version_column)
 */
Datum
idem_pay_setup(PG_FUNCTION_ARGS)
{
	WaitBudget budget = default_wait();
	Flow flow = {0};
	Oid table;

	check_writable("idem_pay_setup()");
	flow.name = arg_identifier(fcinfo, 0, "flow", MAX_NAME_BYTES);
	table = DatumGetObjectId(arg_required(fcinfo, 1, "tbl"));
	flow.settings[FLOW_UNPAID] = arg_status(fcinfo, 2, "unpaid");
	flow.settings[FLOW_PAID] = arg_status(fcinfo, 3, "paid");
	flow.settings[FLOW_REFUNDED] =
		PG_ARGISNULL(4) ? NULL : arg_status(fcinfo, 4, "refunded");
	flow.settings[FLOW_ID_COLUMN] = arg_name_or(fcinfo, 5, NULL);
	flow.settings[FLOW_STATUS_COLUMN] = arg_name_or(fcinfo, 6, "status");
	flow.settings[FLOW_AMOUNT_COLUMN] = arg_name_or(fcinfo, 7, "amount");
	flow.settings[FLOW_CURRENCY_COLUMN] = arg_name_or(fcinfo, 8, NULL);
	flow.settings[FLOW_VERSION_COLUMN] = arg_name_or(fcinfo, 9, NULL);
	PG_RETURN_BOOL(flow_setup(&flow, table, &budget));
}

static Datum
charge_row(FunctionCallInfo fcinfo, Charge charge)
{
	NullableDatum columns[] = {
		acquired_column(charge.ruling), outcome_column(charge.ruling, "paid"),
		nullable_text(charge.payment_id), nullable_numeric(charge.amount),
		nullable_text(charge.currency)};

	return result_row(fcinfo, columns, lengthof(columns));
}

/* (flow, order_id, lease, wait) */
Datum
idem_pay_begin(PG_FUNCTION_ARGS)
{
	WaitBudget budget = arg_wait(fcinfo, 3);
	Duration lease = arg_duration_or(fcinfo, 2, "lease", DEFAULT_LEASE);
	Flow flow;

	check_writable("idem_pay_begin()");
	flow = arg_flow(fcinfo, 0);
	return charge_row(fcinfo,
					  payment_begin(&flow, arg_order_id(fcinfo, 1), lease, &budget));
}

static Datum
confirmation_row(FunctionCallInfo fcinfo, const Payment *recorded)
{
	NullableDatum columns[] = {
		not_null(BoolGetDatum(recorded != NULL && recorded->state == PAYMENT_APPLIED)),
		not_null(CStringGetTextDatum(recorded ? payment_state_words[recorded->state]
											  : "duplicate"))};

	return result_row(fcinfo, columns, lengthof(columns));
}

/* (flow, order_id, provider_ref, amount, currency, changes, wait) */
Datum
idem_pay_confirm(PG_FUNCTION_ARGS)
{
	WaitBudget budget = arg_wait(fcinfo, 6);
	Jsonb *changes = PG_ARGISNULL(5) ? NULL : PG_GETARG_JSONB_P(5);
	Arrival arrival = {0};
	Flow flow;

	check_writable("idem_pay_confirm()");
	flow = arg_flow(fcinfo, 0);
	arrival.provider_ref = arg_reference(fcinfo, 2, "provider_ref");
	arrival.amount = arg_amount(fcinfo, 3);
	if (!PG_ARGISNULL(4) || flow.settings[FLOW_CURRENCY_COLUMN] != NULL)
		arrival.currency = arg_reference(fcinfo, 4, "currency");
	return confirmation_row(fcinfo, payment_confirm(&flow, arg_order_id(fcinfo, 1),
													&arrival, changes, &budget));
}

/* (flow, order_id, payment_id, reason) */
Datum
idem_pay_fail(PG_FUNCTION_ARGS)
{
	WaitBudget budget = default_wait();
	Bytes payment_id = arg_reference(fcinfo, 2, "payment_id");
	Bytes reason = arg_note(fcinfo, 3, "reason");
	Flow flow;

	check_writable("idem_pay_fail()");
	flow = arg_flow(fcinfo, 0);
	PG_RETURN_BOOL(
		payment_fail(&flow, arg_order_id(fcinfo, 1), payment_id, reason, &budget));
}

static void
add_payment_row(FunctionCallInfo fcinfo, const Payment *payment)
{
	NullableDatum columns[] = {
		nullable_text(payment->order_ref),
		nullable_text(payment->payment_id),
		nullable_text(payment->provider_ref),
		not_null(CStringGetTextDatum(payment_state_words[payment->state])),
		nullable_numeric(payment->amount),
		nullable_text(payment->currency),
		nullable_numeric(payment_refundable(payment))};

	result_set_add(fcinfo, columns, lengthof(columns));
}

/* (flow, order_id, payment_id) */
Datum
idem_pay_get(PG_FUNCTION_ARGS)
{
	Flow flow = arg_flow(fcinfo, 0);
	Bytes order_id = NO_TEXT;
	Bytes payment_id = NO_TEXT;
	List *payments;
	ListCell *cell;

	if (PG_ARGISNULL(1) && PG_ARGISNULL(2))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("order_id and payment_id must not both be null"),
				errhint("To see every payment, read idem.payments."));
	if (!PG_ARGISNULL(1))
		order_id = arg_identifier(fcinfo, 1, "order_id", MAX_KEY_BYTES);
	if (!PG_ARGISNULL(2))
		payment_id = arg_reference(fcinfo, 2, "payment_id");

	payments = payment_list(&flow, order_id, payment_id);
	result_set_begin(fcinfo);
	foreach(cell, payments)
		add_payment_row(fcinfo, lfirst(cell));
	return (Datum) 0;
}

/* (flow, provider_ref, note) */
Datum
idem_pay_resolve(PG_FUNCTION_ARGS)
{
	WaitBudget budget = default_wait();
	Bytes provider_ref = arg_reference(fcinfo, 1, "provider_ref");
	Bytes note = arg_note(fcinfo, 2, "note");
	Flow flow;

	check_writable("idem_pay_resolve()");
	if (note.data == NULL)
		raise_null_argument("note");
	flow = arg_flow(fcinfo, 0);
	PG_RETURN_BOOL(payment_resolve(&flow, provider_ref, note, &budget));
}

static Datum
reservation_row(FunctionCallInfo fcinfo, Reservation reservation)
{
	NullableDatum columns[] = {acquired_column(reservation.ruling),
							   outcome_column(reservation.ruling, "refunded"),
							   nullable_text(reservation.refund_id),
							   nullable_numeric(reservation.refundable)};

	return result_row(fcinfo, columns, lengthof(columns));
}

/* (flow, provider_ref, key, amount, lease, wait) */
Datum
idem_refund_begin(PG_FUNCTION_ARGS)
{
	WaitBudget budget = arg_wait(fcinfo, 5);
	RefundRequest request;
	Flow flow;

	check_writable("idem_refund_begin()");
	flow = arg_flow(fcinfo, 0);
	request.provider_ref = arg_reference(fcinfo, 1, "provider_ref");
	request.key = arg_identifier(fcinfo, 2, "key", MAX_KEY_BYTES);
	request.amount = arg_amount(fcinfo, 3);
	request.lease = arg_duration_or(fcinfo, 4, "lease", DEFAULT_LEASE);
	return reservation_row(fcinfo, refund_begin(&flow, &request, &budget));
}

/* (flow, refund_id, ...) */
static bool
settle_from_args(FunctionCallInfo fcinfo, Event event, Bytes reason)
{
	WaitBudget budget = default_wait();
	Flow flow = arg_flow(fcinfo, 0);

	return refund_settle(&flow, arg_reference(fcinfo, 1, "refund_id"), event, reason,
						 &budget);
}

Datum
idem_refund_confirm(PG_FUNCTION_ARGS)
{
	check_writable("idem_refund_confirm()");
	PG_RETURN_BOOL(settle_from_args(fcinfo, EVENT_CONFIRM, NO_TEXT));
}

Datum
idem_refund_fail(PG_FUNCTION_ARGS)
{
	check_writable("idem_refund_fail()");
	PG_RETURN_BOOL(settle_from_args(fcinfo, EVENT_FAIL, arg_note(fcinfo, 2, "reason")));
}
