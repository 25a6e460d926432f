/*
 * decide.c
 *		What to do with a record.
 *
 * Claims, batches, tokens, locks and adjustments all come here.  These functions
 * are pure: they read neither the clock nor the table.
 */
#include "postgres.h"

#include "keys/decide.h"

/* Has this transaction written the record, or pinned it with idem_hold()? */
bool
record_is_ours(const Record *record)
{
	return record->row.own_write || (record->row.own_lock && !record->finished);
}

/* Nobody can take or purge a record that is ours, so it does not expire under us. */
bool
record_has_expired(const Record *record, TimestampTz now)
{
	return record->expires_at <= now && !record_is_ours(record);
}

/* The transaction that must end before the record can be taken or deleted, if any. */
TransactionId
record_blocker(const Record *record)
{
	return TransactionIdIsValid(record->row.writer) ? record->row.writer
													: record->row.locker;
}

static bool
is_held(const Record *open, TimestampTz now)
{
	return open->holder != NO_HOLDER && (open->lease_until == NO_LEASE ||
										 open->lease_until > now || record_is_ours(open));
}

static bool
has_same_nonce(const Claim *claim, const Record *open)
{
	return claim->nonce != NULL && open->nonce != NULL &&
		   memcmp(claim->nonce, open->nonce, UUID_LEN) == 0;
}

/* "found" is NULL if there is no record; "now" was read after looking. */
Verdict
decide(const Claim *claim, const Record *found, TimestampTz now)
{
	bool blocked = found != NULL && TransactionIdIsValid(record_blocker(found));

	if (found != NULL && found->row.uncommitted)
		return VERDICT_IN_PROGRESS;

	if (found == NULL || record_has_expired(found, now))
	{
		if (claim->not_after != 0 && now >= claim->not_after)
			return VERDICT_TOO_LATE;
		return blocked ? VERDICT_IN_PROGRESS : VERDICT_NEW;
	}

	if (!fingerprint_equal(&claim->fingerprint, &found->fingerprint))
		return VERDICT_MISMATCH;
	if (TransactionIdIsValid(found->row.writer))
		return VERDICT_IN_PROGRESS;
	if (found->finished)
		return VERDICT_REPLAY;
	if (is_held(found, now))
		return has_same_nonce(claim, found) ? VERDICT_RESUME : VERDICT_IN_PROGRESS;
	return blocked ? VERDICT_IN_PROGRESS : VERDICT_RECOVER;
}
