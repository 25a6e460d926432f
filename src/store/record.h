/*
 * record.h
 *		The records of idem.keys: find, insert if absent, lock, replace, delete.
 *
 * The store has no policy.  What a record means is decided in keys/.
 */
#ifndef IDEM_RECORD_H
#define IDEM_RECORD_H

#include "utils/uuid.h"

#include "common/clock.h"
#include "common/fingerprint.h"
#include "store/direct.h"
#include "store/sweep.h"

/* Stored in idem.keys.kind and in tickets. */
typedef enum RecordKind
{
	KIND_KEY = 'k',
	KIND_LOCK = 'l',
	KIND_TOKEN = 't'
} RecordKind;

typedef struct RecordId
{
	RecordKind kind;
	Bytes scope;
	Bytes tenant;
	Bytes key;
} RecordId;

#define NO_HOLDER 0
#define NO_LEASE NO_TIME

/* The fields that are zero, or NO_LEASE, are stored as NULL. */
typedef struct Record
{
	RecordId id;
	bool finished;
	int32 attempt;
	int64 holder; /* the random part of the ticket; NO_HOLDER once released */
	int64 fence;
	Duration ttl; /* while open, so that a finish can restart it */
	TimestampTz created_at;
	TimestampTz lease_until;
	TimestampTz expires_at;
	Fingerprint fingerprint;
	const pg_uuid_t *nonce;
	NullableDatum progress; /* these three may be toasted */
	NullableDatum response;
	NullableDatum body;

	DirectRow row; /* set by the functions that find a record */
} Record;

typedef DirectTable Store;

/* Called whenever the store is opened for writing, other than to sweep it. */
extern void (*store_write_hook)(void);

extern void store_open(Store *store, bool for_write);
extern void store_close(Store *store);
extern void store_before_wait(Store *store);

/* The first may miss a record that is being updated; inserting it will then fail. */
extern bool store_find_to_insert(Store *store, const RecordId *id, Record *record);
extern bool store_find_to_change(Store *store, const RecordId *id, Record *record);
extern bool store_find_to_read(Store *store, const RecordId *id, Record *record);
extern bool store_is_after_snapshot(const Record *record);

/* False means that someone got in between: find the record again. */
extern bool store_insert_if_absent(Store *store, const Record *record);
extern bool store_try_lock(Store *store, const Record *found, LockTupleMode mode);

extern void store_replace(Store *store, const Record *locked, const Record *record);
extern void store_delete(Store *store, const Record *locked);

extern SweepAccess store_reserve_for_sweep(void);
extern void store_sweep(Sweep *sweep, TimestampTz expired_by, TimestampTz pause_at);

#endif
