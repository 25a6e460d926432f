/*
 * secret.c
 *		The secrets that sign submit tokens.
 *
 * The table has a row for this installation and one for each that it was restored
 * from.  It is read once per statement from the client, so that deleting a leaked
 * secret takes effect at once on every connection.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/direct.h"
#include "store/secret.h"

enum
{
	COL_ID,
	COL_CREATED_AT,
	COL_SECRET,
	COLUMN_COUNT
};

static const DirectColumn columns[COLUMN_COUNT] = {
	[COL_ID] = {"id", INT8OID},
	[COL_CREATED_AT] = {"created_at", TIMESTAMPTZOID},
	[COL_SECRET] = {"secret", BYTEAOID},
};

static DirectDefinition secrets_table = {
	.name = "secrets", .columns = columns, .column_count = COLUMN_COUNT};

static MemoryContext secrets_context;
static List *secrets; /* the newest is first */
static TimestampTz read_for_statement;

static Secret *
copy_secret(TupleTableSlot *slot)
{
	Secret *secret = palloc(sizeof(Secret));

	secret->id = DatumGetInt64(slot->tts_values[COL_ID]);
	secret->key = bytes_of_datum(
		PointerGetDatum(PG_DETOAST_DATUM_COPY(slot->tts_values[COL_SECRET])));
	return secret;
}

static void
read_secrets(void)
{
	TimestampTz newest = DT_NOBEGIN;
	DirectTable table;
	TableScanDesc scan;

	if (read_for_statement == GetCurrentStatementStartTimestamp() &&
		OidIsValid(secrets_table.relid))
		return;

	if (secrets_context == NULL)
		secrets_context = AllocSetContextCreate(TopMemoryContext, "idempotency secrets",
												ALLOCSET_SMALL_SIZES);
	read_for_statement = 0;
	secrets = NIL;
	MemoryContextReset(secrets_context);

	/* SnapshotSelf takes no predicate lock, and works on a standby. */
	direct_open(&table, &secrets_table, false);
	scan = table_beginscan_strat(table.rel, SnapshotSelf, 0, NULL, false, false);
	while (table_scan_getnextslot(scan, ForwardScanDirection, table.slot))
	{
		MemoryContext caller = MemoryContextSwitchTo(secrets_context);
		TimestampTz created_at;

		slot_getallattrs(table.slot);
		created_at = DatumGetTimestampTz(table.slot->tts_values[COL_CREATED_AT]);
		secrets = created_at > newest ? lcons(copy_secret(table.slot), secrets)
									  : lappend(secrets, copy_secret(table.slot));
		newest = Max(newest, created_at);
		MemoryContextSwitchTo(caller);
	}
	table_endscan(scan);
	direct_close(&table);
	read_for_statement = GetCurrentStatementStartTimestamp();
}

Secret
secret_newest(void)
{
	read_secrets();
	if (secrets == NIL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("there is no secret to sign tokens with"),
				errhint("As a superuser, run INSERT INTO idem.secrets DEFAULT VALUES."));
	return *(Secret *) linitial(secrets);
}

bool
secret_find(int64 id, Secret *secret)
{
	ListCell *cell;

	read_secrets();
	foreach(cell, secrets)
	{
		*secret = *(Secret *) lfirst(cell);
		if (secret->id == id)
			return true;
	}
	return false;
}
