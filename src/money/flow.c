/*
 * flow.c
 *		Setting a payment flow up, and finding it again.
 *
 * A set-up locks only the flow's own row; payments in progress do not wait for it.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "utils/lsyscache.h"

#include "common/args.h"
#include "common/crypto.h"
#include "common/errors.h"
#include "keys/durability.h"
#include "money/flow.h"
#include "money/order.h"
#include "store/payments.h"

#define SALT_BYTES 32

Flow
arg_flow(FunctionCallInfo fcinfo, int n)
{
	Bytes name = arg_identifier(fcinfo, n, "flow", MAX_NAME_BYTES);
	Flow flow;

	if (!flows_find(name, &flow))
		ereport(ERROR, errcode(ERRCODE_IDEM_NOT_FOUND),
				errmsg("flow \"%.*s\" does not exist", name.len, name.data),
				errhint("Create it with idem_pay_setup()."));
	return flow;
}

/* Finds now what would otherwise come out when the first money arrives. */
static void
check_settings(const Flow *flow, WaitBudget *budget)
{
	OrderTable shape = order_table(flow, budget);

	if (get_rel_persistence(shape.table->oid) != RELPERSISTENCE_PERMANENT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("table \"%s\" is temporary or unlogged", shape.table->name),
				errhint("Keep orders in a table that survives a crash."));

	/* This raises for a type that has no equality. */
	sql_equals_param(makeStringInfo(), shape.status, 1);
	for (int i = 0; i < shape.status_count; i++)
	{
		if (value_equal(shape.status, shape.statuses[i],
						shape.statuses[(i + 1) % shape.status_count]))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("status \"%s\" is given twice",
						   value_text(shape.status, shape.statuses[i])),
					errhint("The unpaid, paid and refunded statuses must differ."));
	}
}

static bool
same_setting(const Flow *a, const Flow *b, int setting)
{
	if (a->settings[setting] == NULL || b->settings[setting] == NULL)
		return a->settings[setting] == b->settings[setting];
	return strcmp(a->settings[setting], b->settings[setting]) == 0;
}

static bool
same_settings(const Flow *a, const Flow *b)
{
	for (int i = 0; i < FLOW_SETTING_COUNT; i++)
	{
		if (!same_setting(a, b, i))
			return false;
	}
	return true;
}

static bool
has_payments(const Flow *flow)
{
	PaymentStore store;
	bool found;

	payments_open(&store, false);
	found = payments_exist(&store, flow->name);
	payments_close(&store);
	return found;
}

/* A table or id column that is gone was renamed.  One that is still there was not. */
static bool
names_other_orders(const Flow *old, const Flow *flow, const Table *table)
{
	const char *old_column = old->settings[FLOW_ID_COLUMN];
	Oid old_table = flow_table_oid(old);

	if (OidIsValid(old_table) && old_table != table->oid)
		return true;
	if (same_setting(old, flow, FLOW_ID_COLUMN) ||
		(old_column != NULL && get_attnum(table->oid, old_column) == InvalidAttrNumber))
		return false;
	return table_key(table, old_column) !=
		   table_key(table, flow->settings[FLOW_ID_COLUMN]);
}

bool
flow_setup(Flow *flow, Oid table_oid, WaitBudget *budget)
{
	const Table *table = table_resolve(table_oid, RowShareLock, budget);
	Flow old;
	bool exists;

	flow->settings[FLOW_SCHEMA] = table->schema;
	flow->settings[FLOW_TABLE] = table->name;
	check_settings(flow, budget);

	exists = flows_lock(flow->name, &old, budget);
	if (exists && same_settings(&old, flow))
		return false;

	/* Order 7 of another table would count as paid, and would share its ids. */
	if (exists && has_payments(flow) && names_other_orders(&old, flow, table))
		ereport(ERROR, errcode(ERRCODE_IDEM_MISMATCH),
				errmsg("flow \"%.*s\" has payments for another table or id column",
					   flow->name.len, flow->name.data),
				errhint("Set up a flow with a new name."));

	if (exists)
		flow->salt = old.salt;
	else
	{
		char *salt = palloc(SALT_BYTES);

		random_bytes(salt, SALT_BYTES);
		flow->salt = (Bytes){salt, SALT_BYTES};
	}
	flows_put(flow, exists);
	durability_require();
	return true;
}
