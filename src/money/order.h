/*
 * order.h
 *		The user's order table and its rows, as a flow sees them.
 */
#ifndef IDEM_ORDER_H
#define IDEM_ORDER_H

#include "rows/row.h"
#include "store/flows.h"

typedef enum OrderStatus
{
	STATUS_UNPAID,
	STATUS_PAID,
	STATUS_REFUNDED,
	STATUS_OTHER
} OrderStatus;

/* A flow's settings, looked up in the catalog. */
typedef struct OrderTable
{
	const Table *table;
	const UniqueKey *key;
	const Column *status;
	const Column *amount;
	const Column *currency; /* may be NULL */
	const Column *version;	/* may be NULL */
	int status_count;		/* "refunded" is optional */
	Datum statuses[STATUS_OTHER];
} OrderTable;

/* As the caller gave it. */
typedef struct OrderId
{
	Datum value;
	Oid type;
} OrderId;

typedef struct Order
{
	OrderTable shape;
	WaitBudget *budget;
	RowId id;
	Bytes ref; /* the id as idem.payments has it */
	bool exists;
	OrderStatus status;
	NullableDatum status_value;
	Numeric amount; /* these two may be null */
	Bytes currency;
} Order;

extern Oid flow_table_oid(const Flow *flow);
extern OrderTable order_table(const Flow *flow, WaitBudget *budget);

extern OrderId order_id_of_ref(Bytes ref);
extern Bytes order_ref_of_text(const Flow *flow, Bytes id);
extern void order_lock(const Flow *flow, OrderId id, WaitBudget *budget, Order *order);

extern bool order_has_price(const Order *order);
extern void order_check_price(const Order *order);
pg_noreturn extern void raise_not_payable(const Order *order);

extern void order_mark_paid(const Order *order, Jsonb *changes);
extern void order_mark_refunded(const Order *order);

#endif
