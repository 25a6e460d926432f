/*
 * flows.h
 *		The rows of idem.flows.
 */
#ifndef IDEM_FLOWS_H
#define IDEM_FLOWS_H

#include "common/bytes.h"
#include "common/wait.h"

/* The order is that of the table's columns. */
typedef enum FlowSetting
{
	FLOW_SCHEMA,
	FLOW_TABLE,
	FLOW_ID_COLUMN, /* NULL for the primary key */
	FLOW_STATUS_COLUMN,
	FLOW_AMOUNT_COLUMN,
	FLOW_CURRENCY_COLUMN, /* may be NULL */
	FLOW_VERSION_COLUMN,  /* may be NULL */
	FLOW_UNPAID,
	FLOW_PAID,
	FLOW_REFUNDED, /* may be NULL */
	FLOW_SETTING_COUNT
} FlowSetting;

typedef struct Flow
{
	Bytes name;
	Bytes salt;
	const char *settings[FLOW_SETTING_COUNT];
} Flow;

extern bool flows_find(Bytes name, Flow *flow);

/* Waits for any other writer of this flow, and locks it if it exists. */
extern bool flows_lock(Bytes name, Flow *flow, WaitBudget *budget);

/* Inserts the flow, or replaces the one that is locked. */
extern void flows_put(const Flow *flow, bool exists);

#endif
