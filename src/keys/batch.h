/*
 * batch.h
 *		Claiming many keys at once.
 */
#ifndef IDEM_BATCH_H
#define IDEM_BATCH_H

#include "keys/claim.h"

#define MAX_BATCH_KEYS 1000000

/* Makes "claim" for each of the keys; returns, in their order, which were new. */
extern bool *batch_claim(Claim claim, const Bytes *keys, int count, WaitBudget *budget);

#endif
