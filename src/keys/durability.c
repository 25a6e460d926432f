/*
 * durability.c
 *		Making the commit of an open claim durable.
 *
 * Whoever commits an open claim or a lock goes on to act outside the database.  If a
 * crash lost that commit, a second caller would act too.  So such a transaction
 * commits with synchronous_commit on, even where it is off.  (ForceSyncCommit()
 * would skip the synchronous standby.)
 *
 * We count what the transaction has left open, by subtransaction, since rolling back
 * to a savepoint can reopen a finished claim.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "keys/durability.h"

typedef struct OpenCount
{
	int nesting_level;
	int64 change;
	struct OpenCount *outer;
} OpenCount;

/* A stack in TopTransactionContext, with an entry for each level that has a count. */
static OpenCount *innermost;

static void
count_open(int64 change, int nesting_level)
{
	if (innermost == NULL || innermost->nesting_level != nesting_level)
	{
		OpenCount *count = MemoryContextAlloc(TopTransactionContext, sizeof(OpenCount));

		*count = (OpenCount){.nesting_level = nesting_level, .outer = innermost};
		innermost = count;
	}
	innermost->change += change;
}

static bool
is_open(const Record *record)
{
	return record != NULL && !record->finished && record->holder != NO_HOLDER;
}

void
durability_note_write(const Record *before, const Record *after)
{
	int change = is_open(after) - (is_open(before) && before->row.own_write);

	if (change != 0)
		count_open(change, GetCurrentTransactionNestLevel());
}

void
durability_require(void)
{
	count_open(1, GetCurrentTransactionNestLevel());
}

static void
at_subtransaction_event(SubXactEvent event, SubTransactionId subtransaction,
						SubTransactionId parent, void *arg)
{
	OpenCount *ended = innermost;

	if ((event != SUBXACT_EVENT_COMMIT_SUB && event != SUBXACT_EVENT_ABORT_SUB) ||
		ended == NULL || ended->nesting_level != GetCurrentTransactionNestLevel())
		return;

	/* It is too late to fail, so the entry is merged or reused, never allocated. */
	if (event == SUBXACT_EVENT_COMMIT_SUB)
	{
		ended->nesting_level--;
		if (ended->outer == NULL || ended->outer->nesting_level != ended->nesting_level)
			return;
		ended->outer->change += ended->change;
	}
	innermost = ended->outer;
	pfree(ended);
}

static void
at_transaction_event(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT && innermost != NULL && innermost->change > 0 &&
		synchronous_commit == SYNCHRONOUS_COMMIT_OFF)
		(void) set_config_option("synchronous_commit", "on", PGC_USERSET, PGC_S_SESSION,
								 GUC_ACTION_LOCAL, true, 0, false);

	/* Every event belongs to the end of the transaction. */
	innermost = NULL;
}

void
durability_init(void)
{
	RegisterXactCallback(at_transaction_event, NULL);
	RegisterSubXactCallback(at_subtransaction_event, NULL);
}
