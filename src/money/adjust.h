/*
 * adjust.h
 *		Changing balances or stock once per key, all or nothing.
 */
#ifndef IDEM_ADJUST_H
#define IDEM_ADJUST_H

#include "keys/claim.h"
#include "rows/row.h"

typedef struct AdjustLine
{
	RowId id;
	Numeric delta;
	Numeric balance; /* the result: the row's balance after all lines */
} AdjustLine;

typedef struct Adjustment
{
	Claim claim; /* without its fingerprint */
	WaitBudget budget;
	const Table *table;
	const UniqueKey *key;
	const Column *column;
	Numeric minimum;
} Adjustment;

/* Returns false for a repeat, and gives each line the balance that it had at first. */
extern bool adjustment_apply(Adjustment *adjustment, AdjustLine *lines, int count);

#endif
