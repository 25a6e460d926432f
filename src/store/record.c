/*
 * record.c
 *		The records of idem.keys, mapped to and from its rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/rel.h"

#include "store/fields.h"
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
	COL_RESPONSE,
	COL_LEASE_UNTIL,
	COL_TTL,
	COL_FENCE,
	COL_NONCE,
	COL_PROGRESS,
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
	[COL_RESPONSE] = {"response", JSONBOID},
	[COL_LEASE_UNTIL] = {"lease_until", TIMESTAMPTZOID},
	[COL_TTL] = {"ttl_us", INT8OID},
	[COL_FENCE] = {"fence", INT8OID},
	[COL_NONCE] = {"nonce", UUIDOID},
	[COL_PROGRESS] = {"progress", JSONBOID},
	[COL_BODY] = {"body", BYTEAOID},
};

static DirectDefinition keys_table = {
	.name = "keys", .columns = columns, .column_count = COLUMN_COUNT};

void (*store_write_hook)(void);

static void
set_identity(Fields *fields, const RecordId *id)
{
	set_field(fields, COL_KIND, not_null(CharGetDatum((char) id->kind)));
	set_text(fields, COL_KEY, id->key);
	set_text(fields, COL_SCOPE, id->scope);
	set_text(fields, COL_TENANT, id->tenant);
}

/*
 * A restored row has long headers.  Packing them would look like a change of the
 * key, which is not HOT and waits for idem_hold().
 */
static void
keep_identity(Fields *fields, Store *store, const Record *old)
{
	for (int column = COL_KIND; column <= COL_TENANT; column++)
		fields->values[column] =
			heap_getattr(old->row.tuple, column + 1, RelationGetDescr(store->rel),
						 &fields->nulls[column]);
}

/* The ttl of most records follows from their other fields, and is not stored. */
static Duration
implied_ttl(const Record *record)
{
	return record->finished ? 0 : record->expires_at - record->created_at;
}

static void
set_state(Fields *fields, const Record *record)
{
	Bytes digest = {(const char *) record->fingerprint.digest.bytes, DIGEST_BYTES};

	set_time(fields, COL_CREATED_AT, record->created_at);
	set_bigint(fields, COL_HOLDER, record->holder);
	set_integer(fields, COL_ATTEMPT, record->attempt);
	set_text(fields, COL_FINGERPRINT, record->fingerprint.present ? digest : NO_TEXT);
	set_field(fields, COL_FINISHED, not_null(BoolGetDatum(record->finished)));
	set_time(fields, COL_EXPIRES_AT, record->expires_at);
	set_time(fields, COL_LEASE_UNTIL, record->lease_until);
	set_bigint(fields, COL_TTL, record->ttl == implied_ttl(record) ? 0 : record->ttl);
	set_bigint(fields, COL_FENCE, record->fence);
	set_field(fields, COL_NONCE,
			  null_unless(record->nonce != NULL, PointerGetDatum(record->nonce)));
	set_field(fields, COL_PROGRESS, record->progress);
	set_field(fields, COL_RESPONSE, record->response);
	set_field(fields, COL_BODY, record->body);
}

static Fingerprint
field_fingerprint(const Fields *fields)
{
	Bytes digest = field_text(fields, COL_FINGERPRINT);
	Fingerprint fingerprint = {.present = digest.data != NULL};

	if (fingerprint.present)
		memcpy(fingerprint.digest.bytes, digest.data, Min(digest.len, DIGEST_BYTES));
	return fingerprint;
}

/* Fills in the record from record->row, into which it will point. */
static void
decode(Store *store, Record *record)
{
	Fields fields;

	fields_of_row(store, &record->row, &fields);
	record->id.kind = (RecordKind) DatumGetChar(fields.values[COL_KIND]);
	record->id.key = field_text(&fields, COL_KEY);
	record->id.scope = field_text(&fields, COL_SCOPE);
	record->id.tenant = field_text(&fields, COL_TENANT);
	record->finished = DatumGetBool(fields.values[COL_FINISHED]);
	record->attempt = DatumGetInt32(fields.values[COL_ATTEMPT]);
	record->holder = field_bigint(&fields, COL_HOLDER);
	record->fence = field_bigint(&fields, COL_FENCE);
	record->created_at = field_time(&fields, COL_CREATED_AT);
	record->lease_until = field_time(&fields, COL_LEASE_UNTIL);
	record->expires_at = field_time(&fields, COL_EXPIRES_AT);
	record->ttl =
		fields.nulls[COL_TTL] ? implied_ttl(record) : field_bigint(&fields, COL_TTL);
	record->fingerprint = field_fingerprint(&fields);
	record->nonce =
		fields.nulls[COL_NONCE] ? NULL : DatumGetUUIDP(fields.values[COL_NONCE]);
	record->progress = field(&fields, COL_PROGRESS);
	record->response = field(&fields, COL_RESPONSE);
	record->body = field(&fields, COL_BODY);
}

static bool
find(Store *store, const RecordId *id, Record *record,
	 bool (*finder)(DirectTable *, const Datum *, DirectRow *))
{
	Fields fields;
	Datum key[DIRECT_MAX_KEY_COLUMNS];

	set_identity(&fields, id);
	for (int i = 0; i < keys_table.key_count; i++)
		key[i] = fields.values[keys_table.key_columns[i] - 1];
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
	Fields fields;

	set_identity(&fields, &record->id);
	set_state(&fields, record);
	return direct_insert_if_absent(store, fields.values, fields.nulls);
}

bool
store_try_lock(Store *store, const Record *found, LockTupleMode mode)
{
	return direct_try_lock(store, &found->row, mode);
}

void
store_replace(Store *store, const Record *locked, const Record *record)
{
	Fields fields;

	keep_identity(&fields, store, locked);
	set_state(&fields, record);
	fields_write(store, &locked->row, &fields);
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
