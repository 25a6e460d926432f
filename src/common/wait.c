/*
 * wait.c
 *		Bounded waits, which end in ID001.
 *
 * A wait for another transaction is a real lock wait, so that pg_blocking_pids()
 * and the deadlock detector see it.  Its timeout is an error that we reword and
 * throw again, never swallow, so no subtransaction is needed.
 */
#include "postgres.h"

#include <limits.h>

#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/builtins.h"
#include "utils/timeout.h"
#include "utils/wait_event.h"

#include "common/errors.h"
#include "common/settings.h"
#include "common/wait.h"

#define FIRST_NAP (1 * USECS_PER_MSEC)
#define LONGEST_NAP (50 * USECS_PER_MSEC)
#define TIMER_HEAD_START USECS_PER_SEC

static volatile sig_atomic_t wait_was_cancelled;

WaitBudget
default_wait(void)
{
	return (WaitBudget){.left = setting_wait()};
}

void
raise_in_progress(WaitSubject subject, int32 retry_after)
{
	ereport(ERROR, errcode(ERRCODE_IDEM_IN_PROGRESS),
			errmsg("%s \"%.*s\" is held by an operation in progress", subject.noun,
				   subject.name_len, subject.name),
			errhint("Try again in %d s. Do not acknowledge the request as done.",
					retry_after));
}

/* Rounded up, because a timeout of zero would mean none. */
static int
timeout_ms(Duration duration)
{
	return (int) Min(Max(duration - 1, 0) / USECS_PER_MSEC + 1, INT_MAX);
}

static void
spend(WaitBudget *budget, TimestampTz started)
{
	Duration spent = GetCurrentTimestamp() - started;

	budget->left -= Min(Max(spent, 1), budget->left);
}

/*
 * Runs in a signal handler.  The lock timeout is running only during a lock wait, so
 * work that is merely slow is not cancelled.
 */
static void
end_waiting(void)
{
	LockTimeout = 1;
	if (get_timeout_active(LOCK_TIMEOUT))
		wait_was_cancelled = QueryCancelPending = InterruptPending = true;
}

static TimeoutId
deadline_timer(void)
{
	static TimeoutId timer = MAX_TIMEOUTS;

	if (timer == MAX_TIMEOUTS)
		timer = RegisterTimeout(USER_TIMEOUT, end_waiting);
	return timer;
}

static void
set_lock_timeout(Duration duration)
{
	char milliseconds[MAXINT8LEN + 1];

	pg_lltoa(timeout_ms(duration), milliseconds);
	(void) set_config_option("lock_timeout", milliseconds, PGC_USERSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, 0, false);
}

/*
 * Runs action(arg), and raises ID001 if it is waiting for a lock when the budget ends,
 * or has to wait after that.
 *
 * lock_timeout alone would start afresh each time that a busy row passes to another
 * holder, so a timer keeps the deadline, and lock_timeout only stands behind it.  A call
 * nested in a user's trigger finds the timer taken, and makes do with lock_timeout.
 */
void
with_lock_timeout(WaitBudget *budget, WaitSubject subject, void (*action)(void *),
				  void *arg)
{
	MemoryContext context = CurrentMemoryContext;
	TimestampTz started = GetCurrentTimestamp();
	bool owns_timer = !get_timeout_active(deadline_timer());
	int settings_level = NewGUCNestLevel();

	set_lock_timeout(owns_timer ? Min(budget->left, FOREVER / 2) + TIMER_HEAD_START
								: budget->left);
	PG_TRY();
	{
		wait_was_cancelled = false;
		if (owns_timer)
			enable_timeout_after(deadline_timer(), timeout_ms(budget->left));
		action(arg);

		/* A timeout that fired just as the lock was granted is still pending. */
		CHECK_FOR_INTERRUPTS();
	}
	PG_CATCH();
	{
		/* The abort that follows restores the setting. */
		if (owns_timer)
			disable_timeout(deadline_timer(), false);
		if (geterrcode() != ERRCODE_LOCK_NOT_AVAILABLE &&
			!(geterrcode() == ERRCODE_QUERY_CANCELED && wait_was_cancelled))
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
		raise_in_progress(subject, 1);
	}
	PG_END_TRY();
	if (owns_timer)
		disable_timeout(deadline_timer(), false);
	AtEOXact_GUC(true, settings_level);
	spend(budget, started);
}

static void
wait_for_xid(void *xid)
{
	XactLockTableWait(*(TransactionId *) xid, NULL, NULL, XLTW_None);
}

void
wait_for_transaction(WaitBudget *budget, WaitSubject subject, TransactionId xid)
{
	if (budget->left == 0)
		raise_in_progress(subject, 1);
	with_lock_timeout(budget, subject, wait_for_xid, &xid);
}

/* Naps, longer each time, for a holder that has no transaction to wait on. */
void
wait_and_poll(WaitBudget *budget)
{
	TimestampTz started = GetCurrentTimestamp();

	budget->last_nap = Min(Max(2 * budget->last_nap, FIRST_NAP), LONGEST_NAP);
	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
					 timeout_ms(Min(budget->last_nap, budget->left)), PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	spend(budget, started);
}
