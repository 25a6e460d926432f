/*
 * purge_schedule.c
 *		Deciding when a database is due a background purge, and starting it.
 *
 * A library that is not preloaded has neither shared memory nor a launcher, so the
 * backends that write records start the worker.  They agree on when through a small
 * file for each database in pg_stat_tmp.  Unlike a row, a file is not rolled back,
 * replicated or backed up, and losing it only moves the next purge.
 *
 * An advisory lock guards the file.  A backend holds it for a moment and never waits
 * for it; the worker holds it for life, so there is one worker to a database.
 *
 * This runs inside users' transactions, so failures are logged and not raised.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "storage/fd.h"
#include "storage/lock.h"
#include "utils/syscache.h"

#include "common/settings.h"
#include "upkeep/purge_schedule.h"

#define SCHEDULE_FILE_PREFIX "idempotency_purge."

/* The pg_advisory_lock() family puts 1 or 2 in this field, so users cannot collide. */
#define SCHEDULE_LOCK_SPACE 0x4944

/* However short the interval, a worker gets this long to take the lock. */
#define WORKER_START_TIME USECS_PER_SEC

typedef struct Schedule
{
	TimestampTz started_at; /* when a backend last asked for a worker */
	Duration rest;			/* the least time from then to the next */
} Schedule;

static LOCKTAG
schedule_lock(void)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, 0, 0, SCHEDULE_LOCK_SPACE);
	return tag;
}

static char *
schedule_path(Oid database)
{
	return psprintf(PG_STAT_TMP_DIR "/" SCHEDULE_FILE_PREFIX "%u", database);
}

static bool
read_schedule(Schedule *schedule)
{
	int file = OpenTransientFile(schedule_path(MyDatabaseId), O_RDONLY | PG_BINARY);
	bool complete;

	if (file < 0)
		return false;
	complete = read(file, schedule, sizeof(Schedule)) == sizeof(Schedule);
	CloseTransientFile(file);
	return complete && IS_VALID_TIMESTAMP(schedule->started_at);
}

static bool
write_schedule(Schedule schedule)
{
	const char *path = schedule_path(MyDatabaseId);
	int file = OpenTransientFile(path, O_WRONLY | O_CREAT | PG_BINARY);
	bool written =
		file >= 0 && write(file, &schedule, sizeof(Schedule)) == sizeof(Schedule);

	if (!written)
		ereport(LOG, errcode_for_file_access(),
				errmsg("could not write file \"%s\": %m", path), errhidestmt(true));
	if (file >= 0)
		CloseTransientFile(file);
	return written;
}

/* Returns how long until a purge is due.  Zero means that the caller must start it. */
static Duration
take_turn(Duration interval)
{
	TimestampTz now = GetCurrentTimestamp();
	Schedule schedule;
	TimestampTz due;

	/* A new database has nothing to purge.  With no file, purge too often, not never. */
	if (!read_schedule(&schedule))
		return write_schedule((Schedule){.started_at = now}) ? interval : 0;

	/* A start in the future means that the clock was set back. */
	due = time_after(schedule.started_at, Max(interval, schedule.rest));
	if (schedule.started_at <= now && now < due)
		return due - now;

	(void) write_schedule((Schedule){.started_at = now, .rest = WORKER_START_TIME});
	return 0;
}

static void
start_worker(void)
{
	BackgroundWorker worker = {.bgw_name = "idempotency purge",
							   .bgw_type = "idempotency purge",
							   .bgw_flags = BGWORKER_SHMEM_ACCESS |
											BGWORKER_BACKEND_DATABASE_CONNECTION,
							   .bgw_start_time = BgWorkerStart_RecoveryFinished,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_library_name = "$libdir/idempotency",
							   .bgw_function_name = "idem_purge_worker_main",
							   .bgw_main_arg = ObjectIdGetDatum(MyDatabaseId)};

	if (!RegisterDynamicBackgroundWorker(&worker, NULL))
		ereport(LOG, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("could not start a background worker to purge expired "
					   "idempotency records"),
				errdetail("No worker slot is free. The purge will be tried again later."),
				errhint("Increase \"max_worker_processes\", or call idem_purge() "
						"regularly."),
				errhidestmt(true), errhidecontext(true));
}

/* Returns how long this backend need not look again. */
static Duration
consider_purge(Duration interval)
{
	LOCKTAG lock = schedule_lock();
	Duration until_due;

	if (LockAcquire(&lock, ExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return interval;
	until_due = take_turn(interval);
	LockRelease(&lock, ExclusiveLock, false);

	if (until_due > 0)
		return until_due;
	start_worker();
	return interval;
}

/* Every write comes through here, so the usual way out does not even read the clock. */
void
purge_start_if_due(void)
{
	static TimestampTz looked_at;
	static Duration quiet_for;

	Duration interval = setting_purge_interval();
	TimestampTz now = GetCurrentTransactionStartTimestamp();

	if (interval == 0 || (now >= looked_at && now - looked_at < Min(quiet_for, interval)))
		return;
	looked_at = now;
	quiet_for = consider_purge(interval);
}

static void
remove_schedules_of_dropped_databases(void)
{
	DIR *directory = AllocateDir(PG_STAT_TMP_DIR);
	const struct dirent *entry;

	while ((entry = ReadDirExtended(directory, PG_STAT_TMP_DIR, LOG)) != NULL)
	{
		Oid database;

		if (strncmp(entry->d_name, SCHEDULE_FILE_PREFIX, strlen(SCHEDULE_FILE_PREFIX)) !=
			0)
			continue;
		database = atooid(entry->d_name + strlen(SCHEDULE_FILE_PREFIX));
		if (!SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(database)))
			(void) unlink(schedule_path(database));
	}
	FreeDir(directory);
}

/* Keeps backends from starting another worker until this process exits. */
void
purge_schedule_take_over(void)
{
	LOCKTAG lock = schedule_lock();

	(void) LockAcquire(&lock, ExclusiveLock, true, false);
	remove_schedules_of_dropped_databases();
}

/* Puts off the next purge until this long after the start of the current one. */
void
purge_schedule_set_rest(Duration rest)
{
	Schedule schedule;

	if (read_schedule(&schedule))
		(void) write_schedule((Schedule){schedule.started_at, rest});
}
