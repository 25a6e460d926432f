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
#include "utils/timeout.h"
#include "utils/wait_event.h"

#include "common/errors.h"
#include "common/wait.h"

#define FIRST_NAP (1 * USECS_PER_MSEC)
#define LONGEST_NAP (50 * USECS_PER_MSEC)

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
charge(WaitBudget *budget, TimestampTz started)
{
	Duration spent = GetCurrentTimestamp() - started;

	budget->left -= Min(Max(spent, 1), budget->left);
}

/* Runs in a signal handler. */
static void
allow_no_more_waits(void)
{
	LockTimeout = 1;
}

static TimeoutId
deadline_timer(void)
{
	static TimeoutId timer = MAX_TIMEOUTS;

	if (timer == MAX_TIMEOUTS)
		timer = RegisterTimeout(USER_TIMEOUT, allow_no_more_waits);
	return timer;
}

static void
restore_timeouts(bool owns_deadline, int lock_timeout)
{
	if (owns_deadline)
		disable_timeout(deadline_timer(), false);
	LockTimeout = lock_timeout;
}

/*
 * Runs action(arg), allowing each of its lock waits what is left of the budget.  A
 * busy row passes from holder to holder, each a new wait, so a timer also ends any
 * that begins after the budget is spent.  A nested call leaves the timer to the outer.
 *
 * The variable behind lock_timeout is set directly: a GUC nesting level would
 * cost more than the uncontended row lock that it usually guards.
 */
void
with_lock_timeout(WaitBudget *budget, WaitSubject subject, void (*action)(void *),
				  void *arg)
{
	MemoryContext context = CurrentMemoryContext;
	TimestampTz started = GetCurrentTimestamp();
	int saved_timeout = LockTimeout;
	bool owns_deadline = !get_timeout_active(deadline_timer());

	PG_TRY();
	{
		LockTimeout = timeout_ms(budget->left);
		if (owns_deadline)
			enable_timeout_after(deadline_timer(), timeout_ms(budget->left));
		action(arg);

		/* A timeout that fired just as the lock was granted is still pending. */
		CHECK_FOR_INTERRUPTS();
	}
	PG_CATCH();
	{
		restore_timeouts(owns_deadline, saved_timeout);
		if (geterrcode() != ERRCODE_LOCK_NOT_AVAILABLE)
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
		raise_in_progress(subject, 1);
	}
	PG_END_TRY();
	restore_timeouts(owns_deadline, saved_timeout);
	charge(budget, started);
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
	charge(budget, started);
}
