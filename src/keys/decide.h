/*
 * decide.h
 *		What to do with a record.
 */
#ifndef IDEM_DECIDE_H
#define IDEM_DECIDE_H

#include "store/record.h"

/* A request for a key, a lock or a token.  Zero is the default for the rest. */
typedef struct Claim
{
	RecordId id;
	Duration ttl;
	Duration lease;
	Fingerprint fingerprint;
	const pg_uuid_t *nonce;
	TimestampTz not_after; /* a free record may not be taken from then on */
	bool finish_at_once;   /* there will be no response, so no ticket is needed */
	bool expect_new; /* try inserting before looking; a wrong guess leaves a dead row */
} Claim;

typedef enum Verdict
{
	VERDICT_NEW,
	VERDICT_RECOVER, /* take over from a holder that lapsed or let go */
	VERDICT_RESUME,	 /* the holder itself asks again, with its nonce */
	VERDICT_REPLAY,
	VERDICT_IN_PROGRESS,
	VERDICT_MISMATCH,
	VERDICT_TOO_LATE
} Verdict;

extern bool record_is_ours(const Record *record);
extern bool record_has_expired(const Record *record, TimestampTz now);
extern TransactionId record_blocker(const Record *record);
extern Verdict decide(const Claim *claim, const Record *found, TimestampTz now);

#endif
