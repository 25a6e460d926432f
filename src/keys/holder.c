/*
 * holder.c
 *		What the holder of a ticket can do.
 *
 * These work on the record's latest version at every isolation level: the ticket
 * is the proof of ownership, and a heartbeat from another connection must not fail
 * the transaction that it keeps alive.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/memutils.h"

#include "common/errors.h"
#include "common/result.h"
#include "keys/claim.h"
#include "keys/durability.h"
#include "keys/holder.h"

typedef enum Standing
{
	STANDING_HELD,
	STANDING_FINISHED,
	STANDING_LOST
} Standing;

/* A record that is locked for a change, and the time read after any wait for it. */
typedef struct Change
{
	Store store;
	Record found;
	TimestampTz now;
} Change;

/* A ticket with NO_HOLDER is the administrator's, and fits any record. */
static Standing
judge(Ticket ticket, const Record *found, TimestampTz now)
{
	if (ticket.holder == NO_HOLDER)
		return STANDING_HELD;
	if (found->holder != ticket.holder || record_has_expired(found, now))
		return STANDING_LOST;
	return found->finished ? STANDING_FINISHED : STANDING_HELD;
}

/*
 * Whom we must wait for before locking in this mode.  A key-share lock would be
 * granted beside a writer's lock, but might not reach the version being written.
 */
static TransactionId
blocker_for(const Record *found, LockTupleMode mode)
{
	if (mode == LockTupleExclusive || TransactionIdIsValid(found->row.writer))
		return record_blocker(found);
	return found->row.strong_locker;
}

/* Opens the store, and locks the record if the ticket still holds it. */
static Standing
begin_change(Change *change, Ticket ticket, LockTupleMode mode)
{
	WaitBudget budget = default_wait();
	Record *found = &change->found;

	store_open(&change->store, true);
	while (store_find_to_change(&change->store, &ticket.id, found))
	{
		TransactionId blocker = blocker_for(found, mode);
		Standing standing;

		CHECK_FOR_INTERRUPTS();
		change->now = GetCurrentTimestamp();
		standing = judge(ticket, found, change->now);
		if (standing != STANDING_HELD && !TransactionIdIsValid(found->row.writer))
			return standing;

		if (TransactionIdIsValid(blocker))
		{
			store_before_wait(&change->store);
			wait_for_transaction(&budget, record_wait_subject(&ticket.id), blocker);
		}
		else if (mode == LockTupleKeyShare)
		{
			/* This lock counts once it is seen on a version that nobody is changing. */
			if (record_is_ours(found))
				return STANDING_HELD;
			(void) store_try_lock(&change->store, found, mode);
		}
		else if (store_try_lock(&change->store, found, mode))
			return STANDING_HELD;
	}
	return STANDING_LOST;
}

static void
begin_change_or_raise(Change *change, Ticket ticket, LockTupleMode mode)
{
	Standing standing = begin_change(change, ticket, mode);
	WaitSubject subject = record_wait_subject(&ticket.id);

	if (standing == STANDING_LOST)
		ereport(ERROR, errcode(ERRCODE_IDEM_TICKET_LOST),
				errmsg("ticket no longer holds %s \"%.*s\"", subject.noun,
					   subject.name_len, subject.name),
				errdetail("It was taken over, released or rolled back, or it expired."),
				errhint("Stop this attempt, and acquire it again before you go on."));
	if (standing == STANDING_FINISHED)
		ereport(ERROR, errcode(ERRCODE_IDEM_ALREADY_DONE),
				errmsg("ticket has already finished its %s \"%.*s\"", subject.noun,
					   subject.name_len, subject.name),
				errhint("The work is done. Claim the key again to get its response."));
}

/* Writes "record", or deletes if it is NULL, and closes the store. */
static void
end_change(Change *change, const Record *record)
{
	if (record != NULL)
		store_replace(&change->store, &change->found, record);
	else
		store_delete(&change->store, &change->found);
	durability_note_write(&change->found, record);
	store_close(&change->store);
}

static void
refuse_lock_ticket(Ticket ticket, const char *verb)
{
	if (ticket.id.kind == KIND_LOCK)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot %s with the ticket of a lock", verb),
				errhint("A lock stores nothing. End it with idem_release()."));
}

static void
end_lease_at(Record *record, TimestampTz end)
{
	record->lease_until = end;
	record->expires_at = time_after(end, record->ttl);
}

void
holder_finish(Ticket ticket, NullableDatum response, NullableDatum body)
{
	Change change;
	Record record;

	refuse_lock_ticket(ticket, "finish");
	begin_change_or_raise(&change, ticket, LockTupleNoKeyExclusive);
	record = change.found;
	record.finished = true;
	record.expires_at = Max(record.expires_at, time_after(change.now, record.ttl));
	record.lease_until = NO_LEASE;
	record.ttl = 0;
	record.nonce = NULL;
	record.response = response;
	record.body = body;
	end_change(&change, &record);
}

bool
holder_release(Ticket ticket)
{
	Change change;
	Record record;

	if (begin_change(&change, ticket, LockTupleExclusive) != STANDING_HELD)
	{
		store_close(&change.store);
		return false;
	}

	/* A lock keeps its row for the sake of its fence. */
	record = change.found;
	if (record.id.kind == KIND_KEY && record.attempt == 1 && record.progress.isnull)
	{
		end_change(&change, NULL);
		return true;
	}

	record.holder = NO_HOLDER;
	record.nonce = NULL;
	if (record.lease_until > change.now)
		end_lease_at(&record, change.now);
	end_change(&change, &record);
	return true;
}

TimestampTz
holder_extend(Ticket ticket, Duration lease)
{
	Change change;
	Record record;

	begin_change_or_raise(&change, ticket, LockTupleNoKeyExclusive);
	record = change.found;
	end_lease_at(&record, time_after(change.now, lease));
	end_change(&change, &record);
	return record.lease_until;
}

/* Makes {step: data}, or {} with no step. */
static Datum
make_progress(JsonbValue *step, JsonbValue *data)
{
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	if (step != NULL)
	{
		pushJsonbValue(&state, WJB_KEY, step);
		pushJsonbValue(&state, WJB_VALUE, data);
	}
	return JsonbPGetDatum(
		JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)));
}

/* Empty progress is stored as NULL. */
Datum
record_progress(const Record *record)
{
	static const Jsonb *empty;

	if (!record->progress.isnull)
		return record->progress.value;
	if (empty == NULL)
	{
		Pointer made = DatumGetPointer(make_progress(NULL, NULL));

		empty = memcpy(MemoryContextAlloc(TopMemoryContext, VARSIZE(made)), made,
					   VARSIZE(made));
	}
	return PointerGetDatum(empty);
}

Datum
holder_checkpoint(Ticket ticket, Bytes step, NullableDatum data)
{
	JsonbValue name = {.type = jbvString,
					   .val.string = {.len = step.len, .val = (char *) step.data}};
	JsonbValue value = {.type = jbvNull};
	Change change;
	Record record;
	Jsonb *progress;

	refuse_lock_ticket(ticket, "record a step");
	if (!data.isnull)
		JsonbToJsonbValue(DatumGetJsonbP(data.value), &value);

	begin_change_or_raise(&change, ticket, LockTupleNoKeyExclusive);
	record = change.found;
	progress = DatumGetJsonbP(record_progress(&record));
	if (getKeyJsonValueFromContainer(&progress->root, step.data, step.len, NULL) != NULL)
		ereport(ERROR, errcode(ERRCODE_IDEM_ALREADY_DONE),
				errmsg("step \"%.*s\" has already been recorded", step.len, step.data),
				errhint("Skip the steps that the claim's progress lists."));

	record.progress = not_null(DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(progress),
												   make_progress(&name, &value)));
	check_payload_size(record.progress.value, "progress");
	end_change(&change, &record);
	return record.progress.value;
}

void
holder_hold(Ticket ticket)
{
	Change change;

	begin_change_or_raise(&change, ticket, LockTupleKeyShare);
	store_close(&change.store);
}

/* Returns false if there was no record, or only an expired one. */
bool
record_forget(const RecordId *id)
{
	Change change;

	if (begin_change(&change, (Ticket){*id, NO_HOLDER}, LockTupleExclusive) !=
		STANDING_HELD)
	{
		store_close(&change.store);
		return false;
	}
	end_change(&change, NULL);
	return !record_has_expired(&change.found, change.now);
}
