/*
 * order.c
 *		The user's order table and its rows, as a flow sees them.
 *
 * Everything goes through src/rows, and so runs with the caller's rights.  An order
 * is locked FOR NO KEY UPDATE, and is read into the current memory context.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/args.h"
#include "common/errors.h"
#include "common/result.h"
#include "money/amount.h"
#include "money/order.h"
#include "rows/transition.h"

/* InvalidOid if the table was renamed or dropped. */
Oid
flow_table_oid(const Flow *flow)
{
	return get_relname_relid(flow->settings[FLOW_TABLE],
							 get_namespace_oid(flow->settings[FLOW_SCHEMA], true));
}

/* The name can pass to another table while we wait for the lock. */
static const Table *
resolve_table(const Flow *flow, LOCKMODE mode, WaitBudget *budget)
{
	for (;;)
	{
		Oid oid = flow_table_oid(flow);
		const Table *table;

		if (!OidIsValid(oid))
			return NULL;
		table = table_resolve(oid, mode, budget);
		if (flow_table_oid(flow) == oid)
			return table;
	}
}

OrderTable
order_table(const Flow *flow, WaitBudget *budget)
{
	const char *const *settings = flow->settings;
	OrderTable shape = {.table = resolve_table(flow, RowShareLock, budget)};

	if (shape.table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("table \"%s.%s\" of flow \"%.*s\" does not exist",
					   settings[FLOW_SCHEMA], settings[FLOW_TABLE], flow->name.len,
					   flow->name.data),
				errhint("If it was renamed, run idem_pay_setup() again."));

	shape.key = table_key(shape.table, settings[FLOW_ID_COLUMN]);
	shape.status = table_column(shape.table, settings[FLOW_STATUS_COLUMN]);
	shape.amount = table_amount_column(shape.table, settings[FLOW_AMOUNT_COLUMN]);
	if (settings[FLOW_CURRENCY_COLUMN] != NULL)
		shape.currency = table_column(shape.table, settings[FLOW_CURRENCY_COLUMN]);
	if (settings[FLOW_VERSION_COLUMN] != NULL)
		shape.version = table_version_column(shape.table, settings[FLOW_VERSION_COLUMN]);

	shape.status_count = settings[FLOW_REFUNDED] != NULL ? 3 : 2;
	for (int i = 0; i < shape.status_count; i++)
		shape.statuses[i] =
			value_from_text(shape.status, CStringGetTextDatum(settings[FLOW_UNPAID + i]));
	return shape;
}

OrderId
order_id_of_ref(Bytes ref)
{
	return (OrderId){nullable_text(ref).value, TEXTOID};
}

/* Respells an id as it is stored.  Payments outlive their table, so it may be gone. */
Bytes
order_ref_of_text(const Flow *flow, Bytes id)
{
	const Table *table = resolve_table(flow, AccessShareLock, NULL);
	RowId row;

	if (table == NULL)
		return id;
	row = row_id(table, table_key(table, flow->settings[FLOW_ID_COLUMN]),
				 nullable_text(id).value, TEXTOID);
	return bytes_of_cstring(row_id_text(&row));
}

static OrderStatus
status_of(const OrderTable *shape, NullableDatum value)
{
	for (int i = 0; !value.isnull && i < shape->status_count; i++)
	{
		if (value_equal(shape->status, value.value, shape->statuses[i]))
			return (OrderStatus) i;
	}
	return STATUS_OTHER;
}

void
order_lock(const Flow *flow, OrderId id, WaitBudget *budget, Order *order)
{
	OrderTable shape = order_table(flow, budget);
	const Column *columns[] = {shape.status, shape.amount, shape.currency};
	NullableDatum values[lengthof(columns)];

	*order = (Order){.shape = shape,
					 .budget = budget,
					 .id = row_id(shape.table, shape.key, id.value, id.type),
					 .status = STATUS_OTHER};
	order->exists = row_lock(&order->id, columns, shape.currency ? 3 : 2, values, budget);
	order->ref = bytes_of_cstring(row_id_text(&order->id));
	check_identifier(order->ref, "order_id", MAX_KEY_BYTES);
	if (!order->exists)
		return;

	order->status_value = values[0];
	order->status = status_of(&shape, values[0]);
	if (!values[1].isnull)
		order->amount = amount_value(shape.amount, values[1].value);
	if (shape.currency != NULL && !values[2].isnull)
		order->currency = bytes_of_cstring(value_text(shape.currency, values[2].value));
}

bool
order_has_price(const Order *order)
{
	return order->amount != NULL &&
		   (order->shape.currency == NULL || order->currency.data != NULL);
}

void
order_check_price(const Order *order)
{
	if (!order_has_price(order))
		ereport(
			ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("column \"%s\" of order \"%.*s\" is null",
				   (order->amount ? order->shape.currency : order->shape.amount)->name,
				   order->ref.len, order->ref.data),
			errhint("Price the order before charging for it."));
	check_positive_amount(order->amount, "amount of the order");
}

void
raise_not_payable(const Order *order)
{
	const OrderTable *shape = &order->shape;

	if (!order->exists)
		raise_row_not_found(&order->id);
	ereport(ERROR, errcode(ERRCODE_IDEM_WRONG_STATE),
			errmsg("order \"%.*s\" cannot be paid", order->ref.len, order->ref.data),
			errdetail("Its status is %s, and \"%s\" was expected.",
					  value_shown(shape->status, order->status_value),
					  value_text(shape->status, shape->statuses[STATUS_UNPAID])),
			errhint("Do not charge for it."));
}

static void
move_order(const Order *order, OrderStatus target, Jsonb *changes)
{
	const OrderTable *shape = &order->shape;
	Transition transition = {.id = order->id,
							 .status = shape->status,
							 .from = &shape->statuses[order->status],
							 .from_count = 1,
							 .target = shape->statuses[target],
							 .version = shape->version,
							 .changes =
								 assignments_from_json(shape->table, changes, "changes")};

	/* Locking the row did not have to wait for CREATE INDEX, but updating it does. */
	table_lock(shape->table->oid, RowExclusiveLock, order->budget);
	(void) transition_apply(&transition);
}

void
order_mark_paid(const Order *order, Jsonb *changes)
{
	move_order(order, STATUS_PAID, changes);
}

/* An order that has moved on, to "shipped" say, is its owner's business. */
void
order_mark_refunded(const Order *order)
{
	if (order->status == STATUS_PAID && order->shape.status_count > STATUS_REFUNDED)
		move_order(order, STATUS_REFUNDED, NULL);
}
