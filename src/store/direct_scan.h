/*
 * direct_scan.h
 *		Finding rows by the leading text columns of any index, and locking with a wait.
 */
#ifndef IDEM_DIRECT_SCAN_H
#define IDEM_DIRECT_SCAN_H

#include "common/bytes.h"
#include "common/wait.h"
#include "store/direct.h"

typedef struct DirectSearch
{
	const char *index; /* NULL for the primary key */
	int key_count;
	Bytes key[DIRECT_MAX_KEY_COLUMNS]; /* one with no data matches anything */
	bool first_only;
} DirectSearch;

/* Both return a list of DirectRow, in the index's order. */
extern List *direct_scan_visible(DirectTable *table, const DirectSearch *search);
extern List *direct_scan_guarded(DirectTable *table, const DirectSearch *search);

extern DirectRow *direct_await_committed(DirectTable *table, const DirectSearch *search,
										 bool expected, WaitBudget *budget,
										 WaitSubject subject);
extern bool direct_await_lock(DirectTable *table, const Datum *key, DirectRow *row,
							  WaitBudget *budget, WaitSubject subject);

pg_noreturn extern void raise_concurrent_change(const DirectTable *table);

#endif
