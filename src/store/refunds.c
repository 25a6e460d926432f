/*
 * refunds.c
 *		The rows of idem.refunds.
 *
 * They have no lock of their own: the lock on their payment's ledger guards them.
 * A Refund points into its copy of the row, and can be put back once.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "store/direct_scan.h"
#include "store/refunds.h"

enum
{
	COL_CREATED_AT,
	COL_UPDATED_AT,
	COL_LEASE_UNTIL,
	COL_ATTEMPT,
	COL_FLOW,
	COL_PROVIDER_REF,
	COL_KEY,
	COL_REFUND_ID,
	COL_STATE,
	COL_AMOUNT,
	COL_NOTE,
	COLUMN_COUNT
};

static const DirectColumn columns[COLUMN_COUNT] = {
	[COL_CREATED_AT] = {"created_at", TIMESTAMPTZOID},
	[COL_UPDATED_AT] = {"updated_at", TIMESTAMPTZOID},
	[COL_LEASE_UNTIL] = {"lease_until", TIMESTAMPTZOID},
	[COL_ATTEMPT] = {"attempt", INT4OID},
	[COL_FLOW] = {"flow", TEXTOID},
	[COL_PROVIDER_REF] = {"provider_ref", TEXTOID},
	[COL_KEY] = {"key", TEXTOID},
	[COL_REFUND_ID] = {"refund_id", TEXTOID},
	[COL_STATE] = {"state", TEXTOID},
	[COL_AMOUNT] = {"amount", NUMERICOID},
	[COL_NOTE] = {"note", TEXTOID},
};

static DirectDefinition refunds_table = {
	.name = "refunds", .columns = columns, .column_count = COLUMN_COUNT};

static const char *const state_words[REFUND_STATE_COUNT] = {
	[REFUND_OPEN] = "open",
	[REFUND_FAILED] = "failed",
	[REFUND_REFUNDED] = "refunded",
};

static Refund *
decode(const DirectTable *table, const DirectRow *row)
{
	Refund *refund = palloc(sizeof(Refund));
	Fields fields;

	fields_of_row(table, row, &fields);
	*refund =
		(Refund){.flow = field_text(&fields, COL_FLOW),
				 .provider_ref = field_text(&fields, COL_PROVIDER_REF),
				 .key = field_text(&fields, COL_KEY),
				 .attempt = DatumGetInt32(fields.values[COL_ATTEMPT]),
				 .state = field_word(&fields, COL_STATE, state_words, REFUND_STATE_COUNT),
				 .refund_id = field_text(&fields, COL_REFUND_ID),
				 .amount = field_numeric(&fields, COL_AMOUNT),
				 .note = field_text(&fields, COL_NOTE),
				 .created_at = field_time(&fields, COL_CREATED_AT),
				 .updated_at = field_time(&fields, COL_UPDATED_AT),
				 .lease_until = field_time(&fields, COL_LEASE_UNTIL),
				 .row = *row};
	return refund;
}

Refund *
refunds_locate(Bytes flow, Bytes refund_id, WaitBudget *budget)
{
	DirectSearch search = {
		.index = "refunds_refund_id", .key_count = 2, .key = {refund_id, flow}};
	DirectTable table;
	DirectRow *row;
	Refund *refund;

	direct_open(&table, &refunds_table, true);
	row = direct_await_committed(&table, &search, true, budget,
								 (WaitSubject){"refund", refund_id.data, refund_id.len});
	refund = row ? decode(&table, row) : NULL;
	direct_close(&table);
	return refund;
}

List *
refunds_of_key(Bytes flow, Bytes provider_ref, Bytes key)
{
	DirectSearch search = {.key_count = 3, .key = {provider_ref, flow, key}};
	DirectTable table;
	List *rows;
	ListCell *cell;

	direct_open(&table, &refunds_table, true);
	rows = direct_scan_guarded(&table, &search);
	foreach(cell, rows)
		lfirst(cell) = decode(&table, lfirst(cell));
	direct_close(&table);
	return rows;
}

void
refunds_put(const Refund *refund)
{
	DirectTable table;
	Fields fields;

	set_text(&fields, COL_FLOW, refund->flow);
	set_text(&fields, COL_PROVIDER_REF, refund->provider_ref);
	set_text(&fields, COL_KEY, refund->key);
	set_integer(&fields, COL_ATTEMPT, refund->attempt);
	set_cstring(&fields, COL_STATE, state_words[refund->state]);
	set_text(&fields, COL_REFUND_ID, refund->refund_id);
	set_numeric(&fields, COL_AMOUNT, refund->amount);
	set_text(&fields, COL_NOTE, refund->note);
	set_time(&fields, COL_CREATED_AT, refund->created_at);
	set_time(&fields, COL_UPDATED_AT, refund->updated_at);
	set_time(&fields, COL_LEASE_UNTIL, refund->lease_until);

	direct_open(&table, &refunds_table, true);
	fields_write(&table, &refund->row, &fields);
	direct_close(&table);
}
