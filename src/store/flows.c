/*
 * flows.c
 *		The rows of idem.flows.
 *
 * A flow is read afresh by each call, as a SELECT would read it, into the current
 * memory context.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "store/direct_scan.h"
#include "store/fields.h"
#include "store/flows.h"

enum
{
	COL_FLOW,
	COL_SALT,
	COL_SETTINGS,
	COLUMN_COUNT = COL_SETTINGS + FLOW_SETTING_COUNT
};

static const DirectColumn columns[COLUMN_COUNT] = {
	[COL_FLOW] = {"flow", TEXTOID},
	[COL_SALT] = {"salt", BYTEAOID},
	[COL_SETTINGS + FLOW_SCHEMA] = {"table_schema", TEXTOID},
	[COL_SETTINGS + FLOW_TABLE] = {"table_name", TEXTOID},
	[COL_SETTINGS + FLOW_ID_COLUMN] = {"id_column", TEXTOID},
	[COL_SETTINGS + FLOW_STATUS_COLUMN] = {"status_column", TEXTOID},
	[COL_SETTINGS + FLOW_AMOUNT_COLUMN] = {"amount_column", TEXTOID},
	[COL_SETTINGS + FLOW_CURRENCY_COLUMN] = {"currency_column", TEXTOID},
	[COL_SETTINGS + FLOW_VERSION_COLUMN] = {"version_column", TEXTOID},
	[COL_SETTINGS + FLOW_UNPAID] = {"unpaid", TEXTOID},
	[COL_SETTINGS + FLOW_PAID] = {"paid", TEXTOID},
	[COL_SETTINGS + FLOW_REFUNDED] = {"refunded", TEXTOID},
};

static DirectDefinition flows_table = {
	.name = "flows", .columns = columns, .column_count = COLUMN_COUNT};

static void
decode(const DirectTable *table, const DirectRow *row, Flow *flow)
{
	Fields fields;

	fields_of_row(table, row, &fields);
	flow->name = field_text(&fields, COL_FLOW);
	flow->salt = field_text(&fields, COL_SALT);
	for (int i = 0; i < FLOW_SETTING_COUNT; i++)
	{
		Bytes setting = field_text(&fields, COL_SETTINGS + i);

		flow->settings[i] = setting.data ? pnstrdup(setting.data, setting.len) : NULL;
	}
}

bool
flows_find(Bytes name, Flow *flow)
{
	Datum key = nullable_text(name).value;
	DirectTable table;
	DirectRow row;
	bool found;

	direct_open(&table, &flows_table, false);
	found = direct_find_visible(&table, &key, &row);
	if (found)
		decode(&table, &row, flow);
	direct_close(&table);
	return found;
}

bool
flows_lock(Bytes name, Flow *flow, WaitBudget *budget)
{
	Datum key = nullable_text(name).value;
	DirectTable table;
	DirectRow row;
	bool found;

	direct_open(&table, &flows_table, true);
	found = direct_await_lock(&table, &key, &row, budget,
							  (WaitSubject){"flow", name.data, name.len});
	if (found)
		decode(&table, &row, flow);
	direct_close(&table);
	return found;
}

void
flows_put(const Flow *flow, bool exists)
{
	DirectTable table;
	DirectRow row = {0};
	Fields fields;

	set_text(&fields, COL_FLOW, flow->name);
	set_text(&fields, COL_SALT, flow->salt);
	for (int i = 0; i < FLOW_SETTING_COUNT; i++)
		set_cstring(&fields, COL_SETTINGS + i, flow->settings[i]);

	direct_open(&table, &flows_table, true);
	if (exists && !direct_find_surely(&table, &fields.values[COL_FLOW], &row))
		elog(ERROR, "locked flow has disappeared");
	fields_write(&table, &row, &fields);
	direct_close(&table);
}
