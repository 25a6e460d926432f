/*
 * table_cache.c
 *		Locking a user's table, and keeping its description from call to call.
 *
 * The table is locked before the cache is consulted, so any DDL that committed has
 * been noticed.  An invalidation only marks a description.  One that is stale or
 * crowded out is freed only when the memory of each caller that resolved it is, because
 * a call further up the stack, whose statement fired a trigger, may be using it.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "rows/table.h"

#define MAX_CACHED_TABLES 128

typedef struct CachedTable
{
	dlist_node node;
	int references; /* the cache has one, and each caller another */
	bool stale;
	Table table;
} CachedTable;

typedef struct TableLock
{
	Oid oid;
	LOCKMODE mode;
} TableLock;

/* The most recently used comes first. */
static dlist_head cached_tables = DLIST_STATIC_INIT(cached_tables);
static int cached_count;
static uint64 invalidations;

static void
invalidate_table(Datum arg, Oid oid)
{
	dlist_iter iter;

	invalidations++;
	dlist_foreach(iter, &cached_tables)
	{
		CachedTable *entry = dlist_container(CachedTable, node, iter.cur);

		if (!OidIsValid(oid) || entry->table.oid == oid)
			entry->stale = true;
	}
}

/* Statements name schemas, operators and types, whose renaming touches no table. */
static void
invalidate_names(Datum arg, int cache, uint32 hash)
{
	dlist_iter iter;

	invalidations++;
	dlist_foreach(iter, &cached_tables)
	{
		CachedTable *entry = dlist_container(CachedTable, node, iter.cur);

		if (cache != TYPEOID || entry->table.names_types)
			entry->stale = true;
	}
}

static void
watch_catalogs(void)
{
	static bool watching;

	if (watching)
		return;
	CacheRegisterRelcacheCallback(invalidate_table, 0);
	CacheRegisterSyscacheCallback(NAMESPACEOID, invalidate_names, 0);
	CacheRegisterSyscacheCallback(OPEROID, invalidate_names, 0);
	CacheRegisterSyscacheCallback(TYPEOID, invalidate_names, 0);
	watching = true;
}

/* Built in the caller's memory, so that an error leaves nothing behind. */
static CachedTable *
new_entry(Oid oid)
{
	uint64 invalidations_before = invalidations;
	MemoryContext caller = MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "idempotency table", ALLOCSET_SMALL_SIZES));
	CachedTable *entry = palloc0(sizeof(CachedTable));

	entry->table = table_describe(oid);
	MemoryContextSwitchTo(caller);

	/* The callbacks could not reach it meanwhile. */
	entry->stale = invalidations != invalidations_before;
	return entry;
}

static void
release(void *arg)
{
	CachedTable *entry = arg;

	if (--entry->references == 0)
		MemoryContextDelete(entry->table.memory);
}

static const Table *
lend(CachedTable *entry)
{
	MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));

	*callback = (MemoryContextCallback){.func = release, .arg = entry};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
	entry->references++;
	return &entry->table;
}

static void
retire(CachedTable *entry)
{
	dlist_delete(&entry->node);
	cached_count--;
	release(entry);
}

static CachedTable *
find_cached(Oid oid)
{
	dlist_iter iter;

	dlist_foreach(iter, &cached_tables)
	{
		CachedTable *entry = dlist_container(CachedTable, node, iter.cur);

		if (entry->table.oid == oid)
			return entry;
	}
	return NULL;
}

static void
await_lock(void *arg)
{
	const TableLock *lock = arg;

	LockRelationOid(lock->oid, lock->mode);
}

void
table_lock(Oid oid, LOCKMODE mode, WaitBudget *budget)
{
	TableLock lock = {oid, mode};

	if (budget == NULL)
		await_lock(&lock);
	else if (!ConditionalLockRelationOid(oid, mode))
	{
		const char *name = get_rel_name(oid);
		Bytes shown = bytes_of_cstring(name != NULL ? name : "");

		with_lock_timeout(budget, (WaitSubject){"table", shown.data, shown.len},
						  await_lock, &lock);
	}
}

const Table *
table_resolve(Oid oid, LOCKMODE mode, WaitBudget *budget)
{
	CachedTable *entry;

	table_lock(oid, mode, budget);
	entry = find_cached(oid);
	if (entry != NULL && !entry->stale)
	{
		dlist_move_head(&cached_tables, &entry->node);
		return lend(entry);
	}
	if (entry != NULL)
		retire(entry);
	if (cached_count == MAX_CACHED_TABLES)
		retire(dlist_tail_element(CachedTable, node, &cached_tables));

	watch_catalogs();
	entry = new_entry(oid);
	MemoryContextSetParent(entry->table.memory, CacheMemoryContext);
	dlist_push_head(&cached_tables, &entry->node);
	cached_count++;
	entry->references = 1;
	return lend(entry);
}
