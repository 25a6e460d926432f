/*
 * quick_lock.h
 *		Locking a free row of a plain table without starting the executor.
 */
#ifndef IDEM_QUICK_LOCK_H
#define IDEM_QUICK_LOCK_H

#include "rows/table.h"

/*
 * Locks the row with this id and copies its columns into "values", or else returns false
 * and leaves it to a statement.  The caller holds RowShareLock or more on the table.
 */
extern bool quick_lock(const Table *table, const UniqueKey *key, const Datum *id,
					   const Column *const *columns, int count, NullableDatum *values);

#endif
