/*
 * compat.h
 *		Every difference between PostgreSQL 14 and 18 that concerns us.
 *
 * The rest of the source is written for the newest version.
 */
#ifndef IDEM_COMPAT_H
#define IDEM_COMPAT_H

#include "access/genam.h"
#include "access/tableam.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "nodes/execnodes.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/regproc.h"

#if PG_VERSION_NUM < 140000
#error "idempotency needs PostgreSQL 14 or later"
#endif

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved(prefix) EmitWarningsOnPlaceholders(prefix)
#endif

#if PG_VERSION_NUM < 160000
extern void _PG_init(void);

typedef bool TU_UpdateIndexes;
#define TU_None false
#define TU_All true
#define index_is_summarizing(info) false
#define function_aclcheck(oid, role, mode) pg_proc_aclcheck(oid, role, mode)
#define schema_aclcheck(oid, role, mode) pg_namespace_aclcheck(oid, role, mode)
#define stringToQualifiedNameList(string, escontext) stringToQualifiedNameList(string)
#else
#include "varatt.h"

#define index_is_summarizing(info) ((info)->ii_Summarizing)
#define function_aclcheck(oid, role, mode)                                               \
	object_aclcheck(ProcedureRelationId, oid, role, mode)
#define schema_aclcheck(oid, role, mode)                                                 \
	object_aclcheck(NamespaceRelationId, oid, role, mode)
#endif

#if PG_VERSION_NUM < 170000
#define index_insert_cleanup(index, info) ((void) 0)
#define disable_transaction_timeout() ((void) 0)
#else
#define disable_transaction_timeout()                                                    \
	SetConfigOption("transaction_timeout", "0", PGC_SUSET, PGC_S_OVERRIDE)
#endif

#if PG_VERSION_NUM < 180000
#define pg_noreturn _Noreturn
#define index_beginscan(heap, index, snapshot, instrument, nkeys, norderbys)             \
	index_beginscan(heap, index, snapshot, nkeys, norderbys)
#endif

#endif
