/*
 * flows.c
 *		The rows of idem.flows.
 *
 * A flow is what a SELECT would find, in the current memory context.  Reading it is a
 * tenth of a payment, so under READ COMMITTED a backend keeps the flows that it has read
 * until a writer invalidates the table.  Logical replication does not do that, so they
 * are also read again every second.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "store/direct_scan.h"
#include "store/fields.h"
#include "store/flows.h"

#define KEEP_FLOWS_FOR USECS_PER_SEC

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

static struct
{
	MemoryContext context;
	List *flows;
	uint64 invalidations;
	TimestampTz since;
} kept;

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

static bool
read_flow(Bytes name, Flow *flow)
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

static Flow
copy_of(const Flow *flow)
{
	Flow copy = {bytes_of_datum(nullable_text(flow->name).value),
				 bytes_of_datum(nullable_text(flow->salt).value)};

	for (int i = 0; i < FLOW_SETTING_COUNT; i++)
		copy.settings[i] = flow->settings[i] ? pstrdup(flow->settings[i]) : NULL;
	return copy;
}

static void
forget_stale_flows(void)
{
	TimestampTz now = GetCurrentTimestamp();

	AcceptInvalidationMessages();
	if (kept.context == NULL)
		kept.context = AllocSetContextCreate(TopMemoryContext, "idempotency flows",
											 ALLOCSET_SMALL_SIZES);
	if (kept.invalidations == flows_table.invalidations && now >= kept.since &&
		now - kept.since < KEEP_FLOWS_FOR)
		return;
	kept.flows = NIL;
	kept.invalidations = flows_table.invalidations;
	kept.since = now;
	MemoryContextReset(kept.context);
}

bool
flows_find(Bytes name, Flow *flow)
{
	MemoryContext caller;
	ListCell *cell;
	Flow *copy;

	if (IsolationUsesXactSnapshot())
		return read_flow(name, flow);

	forget_stale_flows();
	foreach(cell, kept.flows)
	{
		if (bytes_equal(((Flow *) lfirst(cell))->name, name))
		{
			*flow = copy_of(lfirst(cell));
			return true;
		}
	}

	/* If it changes while we read, the next call forgets it again. */
	if (!read_flow(name, flow))
		return false;
	caller = MemoryContextSwitchTo(kept.context);
	copy = palloc(sizeof(Flow));
	*copy = copy_of(flow);
	kept.flows = lappend(kept.flows, copy);
	MemoryContextSwitchTo(caller);
	return true;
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
	CacheInvalidateRelcache(table.rel);
	CommandCounterIncrement();
	direct_close(&table);
}
