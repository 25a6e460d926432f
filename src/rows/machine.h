/*
 * machine.h
 *		The states that a column may take, and the moves between them.
 */
#ifndef IDEM_MACHINE_H
#define IDEM_MACHINE_H

#include "utils/jsonb.h"
#include "utils/reltrigger.h"

/* A machine lives in the arguments of its trigger.  This is a stored format. */
#define MACHINE_FUNCTION "idem_machine_check"
enum
{
	MACHINE_ARG_COLUMN,
	MACHINE_ARG_EDGES,	 /* JSON, as it was given */
	MACHINE_ARG_INITIAL, /* a JSON array, or null for any state */
	MACHINE_ARG_COUNT
};

/* "from" is NULL on the way in, by INSERT. */
typedef struct Edge
{
	const char *from;
	const char *to;
} Edge;

/* Both arrays are sorted, and hold nothing twice. */
typedef struct Machine
{
	int state_count;
	const char **states;
	int edge_count;
	Edge *edges;
	bool starts_anywhere;
} Machine;

extern Machine machine_parse(const char *edges, const char *initial);
extern Machine machine_of_trigger(const Trigger *trigger);
extern bool machine_allows(const Machine *machine, const char *from, const char *to);

/* The states after "from", quoted and with commas; empty if there are none. */
extern char *machine_choices(const Machine *machine, const char *from);
extern char *machine_diagram(const Machine *machine);

#endif
