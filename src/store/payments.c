/*
 * payments.c
 *		The rows of idem.payments.
 *
 * An order's rows are numbered from 1 and never deleted.  The lock on the first
 * guards them all, and their refunds too; the primary key guards an empty ledger.
 * The lock on the user's row would not do, since that row can be deleted or hidden.
 *
 * A Payment points into its copy of the row, and can be put back once.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "store/direct_scan.h"
#include "store/payments.h"

enum
{
	COL_CREATED_AT,
	COL_UPDATED_AT,
	COL_LEASE_UNTIL,
	COL_RESOLVED_AT,
	COL_ATTEMPT,
	COL_REPEATED_REFUNDS,
	COL_FLOW,
	COL_ORDER_REF,
	COL_PAYMENT_ID,
	COL_PROVIDER_REF,
	COL_STATE,
	COL_AMOUNT,
	COL_CURRENCY,
	COL_RESERVED,
	COL_REFUNDED,
	COL_ATTENTION,
	COL_NOTE,
	COLUMN_COUNT
};

static const DirectColumn columns[COLUMN_COUNT] = {
	[COL_CREATED_AT] = {"created_at", TIMESTAMPTZOID},
	[COL_UPDATED_AT] = {"updated_at", TIMESTAMPTZOID},
	[COL_LEASE_UNTIL] = {"lease_until", TIMESTAMPTZOID},
	[COL_RESOLVED_AT] = {"resolved_at", TIMESTAMPTZOID},
	[COL_ATTEMPT] = {"attempt", INT4OID},
	[COL_REPEATED_REFUNDS] = {"repeated_refunds", INT4OID},
	[COL_FLOW] = {"flow", TEXTOID},
	[COL_ORDER_REF] = {"order_ref", TEXTOID},
	[COL_PAYMENT_ID] = {"payment_id", TEXTOID},
	[COL_PROVIDER_REF] = {"provider_ref", TEXTOID},
	[COL_STATE] = {"state", TEXTOID},
	[COL_AMOUNT] = {"amount", NUMERICOID},
	[COL_CURRENCY] = {"currency", TEXTOID},
	[COL_RESERVED] = {"reserved", NUMERICOID},
	[COL_REFUNDED] = {"refunded", NUMERICOID},
	[COL_ATTENTION] = {"attention", TEXTOID},
	[COL_NOTE] = {"note", TEXTOID},
};

static DirectDefinition payments_table = {
	.name = "payments",
	.columns = columns,
	.column_count = COLUMN_COUNT,
	.second_key = {COL_PROVIDER_REF + 1, COL_FLOW + 1}};

const char *const payment_state_words[PAYMENT_STATE_COUNT] = {
	[PAYMENT_OPEN] = "open",
	[PAYMENT_FAILED] = "failed",
	[PAYMENT_APPLIED] = "applied",
	[PAYMENT_SECOND] = "second_payment",
	[PAYMENT_WRONG_AMOUNT] = "wrong_amount",
	[PAYMENT_WRONG_STATE] = "wrong_state",
	[PAYMENT_MOVED] = "moved",
};

static Payment *
decode(const PaymentStore *store, const DirectRow *row)
{
	Payment *payment = palloc(sizeof(Payment));
	Fields fields;

	fields_of_row(store, row, &fields);
	*payment = (Payment){
		.flow = field_text(&fields, COL_FLOW),
		.order_ref = field_text(&fields, COL_ORDER_REF),
		.attempt = DatumGetInt32(fields.values[COL_ATTEMPT]),
		.state = field_word(&fields, COL_STATE, payment_state_words, PAYMENT_STATE_COUNT),
		.payment_id = field_text(&fields, COL_PAYMENT_ID),
		.provider_ref = field_text(&fields, COL_PROVIDER_REF),
		.amount = field_numeric(&fields, COL_AMOUNT),
		.currency = field_text(&fields, COL_CURRENCY),
		.reserved = field_numeric(&fields, COL_RESERVED),
		.refunded = field_numeric(&fields, COL_REFUNDED),
		.repeated_refunds = DatumGetInt32(fields.values[COL_REPEATED_REFUNDS]),
		.attention = field_text(&fields, COL_ATTENTION),
		.note = field_text(&fields, COL_NOTE),
		.created_at = field_time(&fields, COL_CREATED_AT),
		.updated_at = field_time(&fields, COL_UPDATED_AT),
		.lease_until = field_time(&fields, COL_LEASE_UNTIL),
		.resolved_at = field_time(&fields, COL_RESOLVED_AT),
		.row = *row};
	return payment;
}

static List *
decode_all(const PaymentStore *store, List *rows)
{
	ListCell *cell;

	foreach(cell, rows)
		lfirst(cell) = decode(store, lfirst(cell));
	return rows;
}

static void
encode(const Payment *payment, Fields *fields)
{
	set_text(fields, COL_FLOW, payment->flow);
	set_text(fields, COL_ORDER_REF, payment->order_ref);
	set_integer(fields, COL_ATTEMPT, payment->attempt);
	set_cstring(fields, COL_STATE, payment_state_words[payment->state]);
	set_text(fields, COL_PAYMENT_ID, payment->payment_id);
	set_text(fields, COL_PROVIDER_REF, payment->provider_ref);
	set_numeric(fields, COL_AMOUNT, payment->amount);
	set_text(fields, COL_CURRENCY, payment->currency);
	set_numeric(fields, COL_RESERVED, payment->reserved);
	set_numeric(fields, COL_REFUNDED, payment->refunded);
	set_integer(fields, COL_REPEATED_REFUNDS, payment->repeated_refunds);
	set_text(fields, COL_ATTENTION, payment->attention);
	set_text(fields, COL_NOTE, payment->note);
	set_time(fields, COL_CREATED_AT, payment->created_at);
	set_time(fields, COL_UPDATED_AT, payment->updated_at);
	set_time(fields, COL_LEASE_UNTIL, payment->lease_until);
	set_time(fields, COL_RESOLVED_AT, payment->resolved_at);
}

void
payments_open(PaymentStore *store, bool for_write)
{
	direct_open(store, &payments_table, for_write);
}

void
payments_close(PaymentStore *store)
{
	direct_close(store);
}

List *
payments_read_order(PaymentStore *store, Bytes flow, Bytes order_ref)
{
	DirectSearch search = {.key_count = 2, .key = {order_ref, flow}};

	return decode_all(store, direct_scan_visible(store, &search));
}

List *
payments_read_id(PaymentStore *store, Bytes flow, Bytes payment_id)
{
	DirectSearch search = {
		.index = "payments_payment_id", .key_count = 2, .key = {payment_id, flow}};

	return decode_all(store, direct_scan_visible(store, &search));
}

bool
payments_exist(PaymentStore *store, Bytes flow)
{
	DirectSearch search = {.key_count = 2, .key = {NO_TEXT, flow}, .first_only = true};

	return direct_scan_visible(store, &search) != NIL;
}

static WaitSubject
reference_subject(Bytes provider_ref)
{
	return (WaitSubject){"payment", provider_ref.data, provider_ref.len};
}

/* The order whose ledger has this reference, or NO_TEXT.  Nothing is locked. */
Bytes
payments_locate(PaymentStore *store, Bytes flow, Bytes provider_ref, bool expected,
				WaitBudget *budget)
{
	DirectSearch search = {
		.index = "payments_provider_ref", .key_count = 2, .key = {provider_ref, flow}};
	DirectRow *row = direct_await_committed(store, &search, expected, budget,
											reference_subject(provider_ref));

	return row ? decode(store, row)->order_ref : NO_TEXT;
}

WaitSubject
order_subject(Bytes order_ref)
{
	return (WaitSubject){"order", order_ref.data, order_ref.len};
}

/* Does the order have a ledger, once whoever is starting one has finished? */
bool
payments_await_order(PaymentStore *store, Bytes flow, Bytes order_ref, WaitBudget *budget)
{
	DirectSearch search = {.key_count = 2, .key = {order_ref, flow}, .first_only = true};

	return direct_await_committed(store, &search, true, budget,
								  order_subject(order_ref)) != NULL;
}

/* Locks the ledger of an order, and returns it. */
List *
payments_lock_order(PaymentStore *store, Bytes flow, Bytes order_ref, WaitBudget *budget)
{
	Datum first[] = {nullable_text(order_ref).value, nullable_text(flow).value,
					 Int32GetDatum(1)};
	DirectSearch search = {.key_count = 2, .key = {order_ref, flow}};
	DirectRow row;

	if (!direct_await_lock(store, first, &row, budget, order_subject(order_ref)))
		return NIL;
	return decode_all(store, direct_scan_guarded(store, &search));
}

/*
 * Returns false if a new row met a twin: another order has its reference, or a rival is
 * starting this ledger.  An old row that meets one cannot step back, and raises ID001.
 */
bool
payments_try_put(PaymentStore *store, const Payment *payment)
{
	Fields fields;

	encode(payment, &fields);
	if (fields_try_write(store, &payment->row, &fields))
		return true;
	if (payment->row.tuple != NULL)
		raise_in_progress(reference_subject(payment->provider_ref), 1);
	return false;
}
