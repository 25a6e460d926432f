/*
 * transition.h
 *		Updating a row only if it has the expected status, version, or both.
 */
#ifndef IDEM_TRANSITION_H
#define IDEM_TRANSITION_H

#include "rows/row.h"

/* Zero is the default for all but the id.  Statuses come from value_from_text(). */
typedef struct Transition
{
	RowId id;

	const Column *status; /* NULL to guard by version alone */
	const Datum *from;	  /* at least one, if there is a status */
	int from_count;
	Datum target;

	const Column *version; /* goes up by one; NULL to leave versions alone */
	bool check_version;
	int64 expected_version;

	Assignments changes;
	bool report; /* fill in the result's status and version when applied too */
} Transition;

typedef enum TransitionOutcome
{
	TRANSITION_APPLIED,
	TRANSITION_ALREADY,
	TRANSITION_WRONG_STATE,
	TRANSITION_STALE_VERSION,
	TRANSITION_NOT_FOUND
} TransitionOutcome;

typedef struct TransitionResult
{
	TransitionOutcome outcome;
	NullableDatum status;  /* as the row now stands, in the column's type */
	NullableDatum version; /* a bigint */
} TransitionResult;

/* Raises 42804 unless it is an integer column. */
extern const Column *table_version_column(const Table *table, const char *name);

extern TransitionResult transition_try(Transition *transition);

/* Raises ID005, ID006 or ID007, and so returns only "applied" or "already". */
extern TransitionResult transition_apply(Transition *transition);

#endif
