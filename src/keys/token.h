/*
 * token.h
 *		Signed submit tokens.
 */
#ifndef IDEM_TOKEN_H
#define IDEM_TOKEN_H

#include "common/bytes.h"
#include "common/wait.h"

#define TOKEN_CHARS 90

typedef enum TokenOutcome
{
	TOKEN_CONSUMED,
	TOKEN_USED,
	TOKEN_EXPIRED,
	TOKEN_INVALID,
	TOKEN_IN_PROGRESS
} TokenOutcome;

extern text *token_issue(Bytes scope, Bytes tenant, Duration ttl);

/* With a budget this waits and raises ID001; with NULL it does neither. */
extern TokenOutcome token_consume(Bytes scope, Bytes tenant, Bytes spelling,
								  WaitBudget *budget);

#endif
