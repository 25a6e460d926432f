/*
 * flow.h
 *		Setting a payment flow up, and finding it again.
 */
#ifndef IDEM_FLOW_H
#define IDEM_FLOW_H

#include "store/flows.h"

extern Flow arg_flow(FunctionCallInfo fcinfo, int n);

/* Fills in the table's name and the salt.  False if the flow was already just so. */
extern bool flow_setup(Flow *flow, Oid table, WaitBudget *budget);

#endif
