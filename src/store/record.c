/*
 * record.c
 *		The records of idem.keys, mapped to and from its rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/rel.h"

#include "store/record.h"

enum
{
	COL_CREATED_AT,
	COL_HOLDER,
	COL_ATTEMPT,
	COL_KIND,
	COL_KEY,
	COL_SCOPE,
	COL_TENANT,
	COL_FINGERPRINT,
	COL_FINISHED,
	COL_EXPIRES_AT,
	COL_LEASE_UNTIL,
	COL_TTL,
	COL_FENCE,
	COL_NONCE,
	COL_PROGRESS,
	COL_RESPONSE,
	COL_BODY,
	COLUMN_COUNT
};

static const DirectColumn columns[COLUMN_COUNT] = {
	[COL_CREATED_AT] = {"created_at", TIMESTAMPTZOID},
	[COL_HOLDER] = {"holder", INT8OID},
	[COL_ATTEMPT] = {"attempt", INT4OID},
	[COL_KIND] = {"kind", CHAROID},
	[COL_KEY] = {"key", TEXTOID},
	[COL_SCOPE] = {"scope", TEXTOID},
	[COL_TENANT] = {"tenant", TEXTOID},
	[COL_FINGERPRINT] = {"fingerprint", BYTEAOID},
	[COL_FINISHED] = {"finished", BOOLOID},
	[COL_EXPIRES_AT] = {"expires_at", TIMESTAMPTZOID},
	[COL_LEASE_UNTIL] = {"lease_until", TIMESTAMPTZOID},
	[COL_TTL] = {"ttl_us", INT8OID},
	[COL_FENCE] = {"fence", INT8OID},
	[COL_NONCE] = {"nonce", UUIDOID},
	[COL_PROGRESS] = {"progress", JSONBOID},
	[COL_RESPONSE] = {"response", JSONBOID},
	[COL_BODY] = {"body", BYTEAOID},
};

static DirectDefinition keys_table = {
	.name = "keys", .columns = columns, .column_count = COLUMN_COUNT};

void (*store_write_hook)(void);

typedef struct Row
{
	Datum values[COLUMN_COUNT];
	bool nulls[COLUMN_COUNT];
} Row;

/* A PLAIN column keeps the header that it is given, so give it the short one. */
static Datum
packed(Bytes bytes)
{
	char *value = palloc(VARHDRSZ + bytes.len);

	if (VARHDRSZ_SHORT + bytes.len <= VARATT_SHORT_MAX)
		SET_VARSIZE_SHORT(value, VARHDRSZ_SHORT + bytes.len);
	else
		SET_VARSIZE(value, VARHDRSZ + bytes.len);
	memcpy(VARDATA_ANY(value), bytes.data, bytes.len);
	return PointerGetDatum(value);
}

static void
put(Row *row, int column, bool present, Datum value)
{
	row->values[column] = value;
	row->nulls[column] = !present;
}

static void
put_identity(Row *row, const RecordId *id)
{
	put(row, COL_KIND, true, CharGetDatum((char) id->kind));
	put(row, COL_KEY, true, packed(id->key));
	put(row, COL_SCOPE, true, packed(id->scope));
	put(row, COL_TENANT, true, packed(id->tenant));
}

/*
 * A restored row has long headers.  Packing them would look like a change of the
 * key, which is not HOT and waits for idem_hold().
 */
static void
keep_identity(Row *row, Store *store, const Record *old)
{
	for (int column = COL_KIND; column <= COL_TENANT; column++)
		row->values[column] =
			heap_getattr(old->row.tuple, column + 1, RelationGetDescr(store->rel),
						 &row->nulls[column]);
}

static void
put_state(Row *row, const Record *record)
{
	Bytes digest = {(const char *) record->fingerprint.digest.bytes, DIGEST_BYTES};

	put(row, COL_CREATED_AT, true, TimestampTzGetDatum(record->created_at));
	put(row, COL_HOLDER, record->holder != NO_HOLDER, Int64GetDatum(record->holder));
	put(row, COL_ATTEMPT, true, Int32GetDatum(record->attempt));
	put(row, COL_FINGERPRINT, record->fingerprint.present, packed(digest));
	put(row, COL_FINISHED, true, BoolGetDatum(record->finished));
	put(row, COL_EXPIRES_AT, true, TimestampTzGetDatum(record->expires_at));
	put(row, COL_LEASE_UNTIL, record->lease_until != NO_LEASE,
		TimestampTzGetDatum(record->lease_until));
	put(row, COL_TTL, record->ttl != 0, Int64GetDatum(record->ttl));
	put(row, COL_FENCE, record->fence != 0, Int64GetDatum(record->fence));
	put(row, COL_NONCE, record->nonce != NULL, PointerGetDatum(record->nonce));
	put(row, COL_PROGRESS, !record->progress.isnull, record->progress.value);
	put(row, COL_RESPONSE, !record->response.isnull, record->response.value);
	put(row, COL_BODY, !record->body.isnull, record->body.value);
}

static NullableDatum
get(const Row *row, int column)
{
	return (NullableDatum){row->values[column], row->nulls[column]};
}

static int64
get_int64(const Row *row, int column, int64 if_null)
{
	return row->nulls[column] ? if_null : DatumGetInt64(row->values[column]);
}

static Fingerprint
get_fingerprint(const Row *row)
{
	Fingerprint fingerprint = {.present = !row->nulls[COL_FINGERPRINT]};

	if (fingerprint.present)
	{
		Bytes digest = bytes_of_datum(row->values[COL_FINGERPRINT]);

		memcpy(fingerprint.digest.bytes, digest.data, Min(digest.len, DIGEST_BYTES));
	}
	return fingerprint;
}

/* Fills in the record from record->row, into which it will point. */
static void
decode(Store *store, Record *record)
{
	Row row;

	heap_deform_tuple(record->row.tuple, RelationGetDescr(store->rel), row.values,
					  row.nulls);
	record->id.kind = (RecordKind) DatumGetChar(row.values[COL_KIND]);
	record->id.key = bytes_of_datum(row.values[COL_KEY]);
	record->id.scope = bytes_of_datum(row.values[COL_SCOPE]);
	record->id.tenant = bytes_of_datum(row.values[COL_TENANT]);
	record->finished = DatumGetBool(row.values[COL_FINISHED]);
	record->attempt = DatumGetInt32(row.values[COL_ATTEMPT]);
	record->holder = get_int64(&row, COL_HOLDER, NO_HOLDER);
	record->fence = get_int64(&row, COL_FENCE, 0);
	record->ttl = get_int64(&row, COL_TTL, 0);
	record->created_at = DatumGetTimestampTz(row.values[COL_CREATED_AT]);
	record->lease_until = get_int64(&row, COL_LEASE_UNTIL, NO_LEASE);
	record->expires_at = DatumGetTimestampTz(row.values[COL_EXPIRES_AT]);
	record->fingerprint = get_fingerprint(&row);
	record->nonce = row.nulls[COL_NONCE] ? NULL : DatumGetUUIDP(row.values[COL_NONCE]);
	record->progress = get(&row, COL_PROGRESS);
	record->response = get(&row, COL_RESPONSE);
	record->body = get(&row, COL_BODY);
}

static bool
find(Store *store, const RecordId *id, Record *record,
	 bool (*finder)(DirectTable *, const Datum *, DirectRow *))
{
	Row row;
	Datum key[DIRECT_MAX_KEY_COLUMNS];

	put_identity(&row, id);
	for (int i = 0; i < keys_table.key_count; i++)
		key[i] = row.values[keys_table.key_columns[i] - 1];
	if (!finder(store, key, &record->row))
		return false;
	decode(store, record);
	return true;
}

void
store_open(Store *store, bool for_write)
{
	if (for_write && store_write_hook != NULL)
		store_write_hook();
	direct_open(store, &keys_table, for_write);
}

void
store_close(Store *store)
{
	direct_close(store);
}

void
store_before_wait(Store *store)
{
	direct_end_scan(store);
}

bool
store_find_to_insert(Store *store, const RecordId *id, Record *record)
{
	return find(store, id, record, direct_find);
}

bool
store_find_to_change(Store *store, const RecordId *id, Record *record)
{
	if (direct_find_last_written(store, &record->row))
	{
		decode(store, record);
		if (record->id.kind == id->kind && bytes_equal(record->id.key, id->key) &&
			bytes_equal(record->id.scope, id->scope) &&
			bytes_equal(record->id.tenant, id->tenant))
			return true;
	}
	return find(store, id, record, direct_find_surely);
}

bool
store_find_to_read(Store *store, const RecordId *id, Record *record)
{
	return find(store, id, record, direct_find_visible);
}

bool
store_is_after_snapshot(const Record *record)
{
	return direct_row_is_after_snapshot(&record->row);
}

bool
store_insert_if_absent(Store *store, const Record *record)
{
	Row row;

	put_identity(&row, &record->id);
	put_state(&row, record);
	return direct_insert_if_absent(store, row.values, row.nulls);
}

bool
store_try_lock(Store *store, const Record *found, LockTupleMode mode)
{
	return direct_try_lock(store, &found->row, mode);
}

void
store_replace(Store *store, const Record *locked, const Record *record)
{
	Row row;

	keep_identity(&row, store, locked);
	put_state(&row, record);
	direct_replace(store, &locked->row, row.values, row.nulls);
}

void
store_delete(Store *store, const Record *locked)
{
	direct_delete(store, &locked->row);
}

SweepAccess
store_reserve_for_sweep(void)
{
	return sweep_reserve(&keys_table);
}

void
store_sweep(Sweep *sweep, TimestampTz expired_by, TimestampTz pause_at)
{
	Store store;

	direct_open(&store, &keys_table, true);
	sweep_continue(sweep, store.rel, COL_EXPIRES_AT + 1, expired_by, pause_at);
	direct_close(&store);
}
