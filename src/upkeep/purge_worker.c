/*
 * purge_worker.c
 *		The background worker: one paced pass over a database's records.
 *
 * It works in transactions of up to a millisecond and naps between them, holding
 * no snapshot and no lock on the table.  It runs no SQL and none of a user's code.
 * It exits when the pass is done, or as soon as it is in somebody's way.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/latch.h"
#include "storage/lock.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/pg_rusage.h"
#include "utils/snapmgr.h"

#include "common/settings.h"
#include "store/record.h"
#include "upkeep/purge_schedule.h"

typedef struct Pace
{
	Duration batch_time;
	int nap_ratio; /* a nap is this many times as long as its batch */
} Pace;

/* A claim may have to wait out a batch, for the CPU or to flush its WAL. */
static const Pace gentle = {.batch_time = USECS_PER_MSEC / 4, .nap_ratio = 9};
static const Pace hurried = {.batch_time = USECS_PER_MSEC, .nap_ratio = 1};

#define HURRY_AFTER USECS_PER_MINUTE

/* Well within the five seconds that DROP DATABASE waits for other processes. */
#define LONGEST_NAP (100 * USECS_PER_MSEC)

#define BUSY_TABLE_PATIENCE (5 * USECS_PER_SEC)

/* Reading a block takes microseconds, so searching in vain stays under 1% of a core. */
#define REST_PER_FRUITLESS_BLOCK (2 * USECS_PER_MSEC)

PGDLLEXPORT void idem_purge_worker_main(Datum database);

/* Done before connecting, so that no setting by the database's owner ever applies. */
static void
override_settings(void)
{
	static const char *const settings[][2] = {
		{"search_path", ""},
		{"default_transaction_isolation", "read committed"},
		{"default_transaction_read_only", "off"},
		/* A purge that a crash undoes is simply done again. */
		{"synchronous_commit", "off"},
		/* Connecting can wait for a DROP DATABASE that is waiting for us. */
		{"lock_timeout", "1s"},
	};

	for (size_t i = 0; i < lengthof(settings); i++)
		SetConfigOption(settings[i][0], settings[i][1], PGC_SUSET, PGC_S_OVERRIDE);
	disable_transaction_timeout();
}

static void
connect_to(Oid database)
{
	override_settings();
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);

	StartTransactionCommand();
	SetConfigOption("role", "none", PGC_SUSET, PGC_S_OVERRIDE);
	purge_schedule_take_over();
	CommitTransactionCommand();
}

/* Whoever drops, renames, moves or copies a database locks it, then waits for us. */
static bool
database_is_wanted(void)
{
	LOCKTAG lock;

	SET_LOCKTAG_OBJECT(lock, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
	return LockAcquire(&lock, RowExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL;
}

static SweepAccess
run_batch(Sweep *sweep, Duration batch_time)
{
	SweepAccess access;

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	access = database_is_wanted() ? SWEEP_TABLE_GONE : store_reserve_for_sweep();
	if (access == SWEEP_RESERVED)
	{
		TimestampTz now = GetCurrentTimestamp();

		/* Deleting toast needs a snapshot. */
		PushActiveSnapshot(GetTransactionSnapshot());
		store_sweep(sweep, now, now + batch_time);
		PopActiveSnapshot();
	}
	CommitTransactionCommand();

	/* Autovacuum learns of the dead rows from this.  The last report is made at exit. */
	pgstat_report_stat(false);
	return access;
}

/* Returns false if the purge was turned off meanwhile. */
static bool
nap(Duration duration)
{
	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
					 (long) Max(Min(duration, LONGEST_NAP) / USECS_PER_MSEC, 1),
					 PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();

	if (!ConfigReloadPending)
		return true;
	ConfigReloadPending = false;
	ProcessConfigFile(PGC_SIGHUP);
	return setting_purge_interval() > 0;
}

static void
run_pass(Sweep *sweep)
{
	TimestampTz began = GetCurrentTimestamp();
	TimestampTz last_worked = began;
	Duration nap_time;

	do
	{
		TimestampTz start = GetCurrentTimestamp();
		Pace pace = start - began < HURRY_AFTER ? gentle : hurried;
		SweepAccess access = run_batch(sweep, pace.batch_time);

		if (access == SWEEP_RESERVED && !sweep->done)
		{
			last_worked = GetCurrentTimestamp();
			nap_time = (last_worked - start) * pace.nap_ratio;
		}
		else if (access == SWEEP_TABLE_BUSY && start - last_worked < BUSY_TABLE_PATIENCE)
			nap_time = LONGEST_NAP;
		else
			return;
	} while (nap(nap_time));
}

/*
 * Each deleted row pays for reading one block, and the other blocks are paid for in
 * rest.  So a large table with little to purge is seldom read, and a busy one is
 * never kept waiting.
 */
static Duration
rest_after(const Sweep *sweep)
{
	return Max((int64) sweep->blocks_swept - sweep->deleted, 0) *
		   REST_PER_FRUITLESS_BLOCK;
}

void
idem_purge_worker_main(Datum database)
{
	PGRUsage usage;
	Sweep sweep;
	Duration rest;

	pg_rusage_init(&usage);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	connect_to(DatumGetObjectId(database));
	pgstat_report_activity(STATE_RUNNING, "purging expired records");

	MemoryContextSwitchTo(TopMemoryContext);
	sweep_begin(&sweep, PG_INT64_MAX);
	run_pass(&sweep);
	rest = rest_after(&sweep);
	purge_schedule_set_rest(rest);

	ereport(DEBUG1,
			errmsg_internal("idempotency purge removed %lld records from %u blocks, "
							"and rests %lld ms; %s",
							(long long) sweep.deleted, sweep.blocks_swept,
							(long long) (rest / USECS_PER_MSEC), pg_rusage_show(&usage)));
}
