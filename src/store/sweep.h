/*
 * sweep.h
 *		One pass over a table, deleting the rows whose time has come.
 */
#ifndef IDEM_SWEEP_H
#define IDEM_SWEEP_H

#include "storage/buf.h"
#include "utils/timestamp.h"

#include "store/direct.h"

/* A pass may be paused, and continued in another transaction. */
typedef struct Sweep
{
	int64 max_rows;
	int64 deleted;
	bool done;

	BlockNumber block_count; /* when the pass began; InvalidBlockNumber until then */
	BlockNumber first_block;
	BlockNumber blocks_swept;
	BufferAccessStrategy strategy;
} Sweep;

typedef enum SweepAccess
{
	SWEEP_RESERVED,
	SWEEP_TABLE_BUSY,
	SWEEP_TABLE_GONE
} SweepAccess;

extern void sweep_begin(Sweep *sweep, int64 max_rows);
extern SweepAccess sweep_reserve(const DirectDefinition *definition);
extern void sweep_continue(Sweep *sweep, Relation rel, AttrNumber time_column,
						   TimestampTz cutoff, TimestampTz pause_at);

#endif
