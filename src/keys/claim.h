/*
 * claim.h
 *		Acquiring a key, a lock or a token.
 */
#ifndef IDEM_CLAIM_H
#define IDEM_CLAIM_H

#include "common/args.h"
#include "keys/decide.h"

typedef struct ClaimResult
{
	Verdict verdict;
	Record record;	   /* as it now stands, if acquired or replayed */
	int32 retry_after; /* if in progress */
} ClaimResult;

static inline bool
claim_acquired(const ClaimResult *result)
{
	return result->verdict == VERDICT_NEW || result->verdict == VERDICT_RECOVER ||
		   result->verdict == VERDICT_RESUME;
}

extern RecordId arg_key_id(FunctionCallInfo fcinfo, int scope, int key, int tenant);
extern WaitSubject record_wait_subject(const RecordId *id);

/*
 * With a budget, these wait, and raise ID001 and ID002.  With NULL they return
 * every verdict at once.
 */
extern void claim_acquire(const Claim *claim, WaitBudget *budget, ClaimResult *result);
extern void claim_acquire_in(Store *store, const Claim *claim, WaitBudget *budget,
							 ClaimResult *result);

#endif
