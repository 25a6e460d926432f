/*
 * wait.h
 *		Bounded waits.
 */
#ifndef IDEM_WAIT_H
#define IDEM_WAIT_H

#include "common/clock.h"
#include "common/compat.h"

/* One call's allowance, shared by all of its waits. */
typedef struct WaitBudget
{
	Duration left;
	Duration last_nap;
} WaitBudget;

/* What a call is waiting for, as its error names it: key in scope "orders". */
typedef struct WaitSubject
{
	const char *noun;
	const char *name;
	int name_len;
} WaitSubject;

/* The allowance of a call that is given no wait. */
extern WaitBudget default_wait(void);

pg_noreturn extern void raise_in_progress(WaitSubject subject, int32 retry_after);

extern void with_lock_timeout(WaitBudget *budget, WaitSubject subject,
							  void (*action)(void *), void *arg);
extern void wait_for_transaction(WaitBudget *budget, WaitSubject subject,
								 TransactionId xid);
extern void wait_and_poll(WaitBudget *budget);

#endif
