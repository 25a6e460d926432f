/*
 * claim.c
 *		Acquiring a key, a lock or a token: look, decide, and act or wait.
 *
 * Every action can lose a race, and every loss leads to another look, so no
 * decision outlives the row version that it was made on.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "common/errors.h"
#include "common/result.h"
#include "keys/claim.h"
#include "keys/durability.h"

/* The identity of a key, from the arguments at these positions. */
RecordId
arg_key_id(FunctionCallInfo fcinfo, int scope, int key, int tenant)
{
	RecordId id = {.kind = KIND_KEY};

	id.scope = arg_identifier(fcinfo, scope, "scope", MAX_NAME_BYTES);
	id.key = arg_identifier(fcinfo, key, "key", MAX_KEY_BYTES);
	id.tenant = arg_tenant(fcinfo, tenant);
	return id;
}

/* Messages leave out the key itself, which may be a token. */
WaitSubject
record_wait_subject(const RecordId *id)
{
	if (id->kind == KIND_LOCK)
		return (WaitSubject){"lock", id->key.data, id->key.len};
	return (WaitSubject){id->kind == KIND_KEY ? "key in scope" : "token in scope",
						 id->scope.data, id->scope.len};
}

static int64
new_holder(void)
{
	int64 holder = NO_HOLDER;

	while (holder == NO_HOLDER)
		random_bytes(&holder, sizeof(holder));
	return holder;
}

static void
make_record(const Claim *claim, Verdict verdict, const Record *found, TimestampTz now,
			Record *record)
{
	*record =
		(Record){.id = claim->id,
				 .finished = claim->finish_at_once,
				 .attempt = 1,
				 .created_at = now,
				 .lease_until = claim->lease ? time_after(now, claim->lease) : NO_LEASE,
				 .fingerprint = claim->fingerprint,
				 .nonce = claim->nonce,
				 .progress = SQL_NULL,
				 .response = SQL_NULL,
				 .body = SQL_NULL};
	record->expires_at = time_after(Max(now, record->lease_until), claim->ttl);

	if (!claim->finish_at_once)
	{
		record->holder = new_holder();
		record->ttl = claim->ttl;
	}
	if (verdict == VERDICT_RECOVER)
	{
		/* A busy lock that is never purged could pass two billion acquisitions. */
		record->attempt = Min(found->attempt, PG_INT32_MAX - 1) + 1;
		record->created_at = found->created_at;
		record->progress = found->progress;
	}

	/* The clock carries fences over a purge or a restore, where a sequence would not. */
	if (claim->id.kind == KIND_LOCK)
		record->fence = Max(found ? found->fence + 1 : 0, unix_microseconds(now));
}

static bool
take(Store *store, const Record *found, const Record *record)
{
	if (found == NULL)
	{
		if (!store_insert_if_absent(store, record))
			return false;
	}
	else
	{
		/* Only the exclusive lock conflicts with idem_hold(). */
		if (!store_try_lock(store, found, LockTupleExclusive))
			return false;
		store_replace(store, found, record);
	}
	durability_note_write(found, record);
	return true;
}

static int32
retry_after(const Record *found, TimestampTz now)
{
	return TransactionIdIsValid(found->row.writer)
			   ? 1
			   : seconds_until(found->lease_until, now);
}

static void
wait_for_record(Store *store, const Record *found, TimestampTz now, WaitBudget *budget)
{
	WaitSubject subject = record_wait_subject(&found->id);

	/* Waiting for ourselves could only time out. */
	if (budget->left == 0 || (record_is_ours(found) && found->holder != NO_HOLDER))
		raise_in_progress(subject, retry_after(found, now));

	store_before_wait(store);
	if (TransactionIdIsValid(record_blocker(found)))
		wait_for_transaction(budget, subject, record_blocker(found));
	else
		wait_and_poll(budget);
}

void
claim_acquire_in(Store *store, const Claim *claim, WaitBudget *budget,
				 ClaimResult *result)
{
	for (bool look = !claim->expect_new;; look = true)
	{
		Record record;
		const Record *found =
			look && store_find_to_insert(store, &claim->id, &record) ? &record : NULL;
		TimestampTz now = GetCurrentTimestamp();

		CHECK_FOR_INTERRUPTS();

		/* The caller could not see the work that goes with such a record. */
		if (found != NULL && store_is_after_snapshot(found))
			ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
					errmsg("could not serialize access due to concurrent claim"),
					errhint("Retry the transaction."));

		result->verdict = decide(claim, found, now);
		if (found == NULL && result->verdict != VERDICT_NEW &&
			result->verdict != VERDICT_TOO_LATE)
			elog(ERROR, "unexpected verdict %d for an absent record", result->verdict);

		switch (result->verdict)
		{
			case VERDICT_NEW:
			case VERDICT_RECOVER:
				make_record(claim, result->verdict, found, now, &result->record);
				if (take(store, found, &result->record))
					return;
				break;

			case VERDICT_RESUME:
			case VERDICT_REPLAY:
				result->record = record;
				return;

			case VERDICT_IN_PROGRESS:
				if (budget == NULL)
				{
					result->retry_after = retry_after(&record, now);
					return;
				}
				wait_for_record(store, &record, now, budget);
				break;

			case VERDICT_MISMATCH:
				if (budget != NULL)
					ereport(
						ERROR, errcode(ERRCODE_IDEM_MISMATCH),
						errmsg("key in scope \"%.*s\" was used for a different request",
							   claim->id.scope.len, claim->id.scope.data),
						errhint("Repeat the first request exactly, or use a new key."));
				return;

			case VERDICT_TOO_LATE:
				return;
		}
	}
}

void
claim_acquire(const Claim *claim, WaitBudget *budget, ClaimResult *result)
{
	Store store;

	store_open(&store, true);
	claim_acquire_in(&store, claim, budget, result);
	store_close(&store);
}
