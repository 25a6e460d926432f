/*
 * args.h
 *		Reading and checking the arguments of SQL functions.
 *
 * No function is STRICT, so every argument is read through one of these.  "name"
 * is the argument's name in SQL, for the error message.
 */
#ifndef IDEM_ARGS_H
#define IDEM_ARGS_H

#include "fmgr.h"

#include "common/bytes.h"
#include "common/wait.h"

#define MAX_NAME_BYTES 255 /* a scope, tenant or step */
#define MAX_KEY_BYTES 1024
#define MAX_PAYLOAD_BYTES (64 * 1024 * 1024)

pg_noreturn extern void raise_null_argument(const char *name);
extern void check_identifier(Bytes value, const char *name, int max_bytes);
extern void check_payload_bytes(Size size, const char *name);
extern void check_payload_size(Datum value, const char *name);
extern void check_writable(const char *function);

extern Datum arg_required(FunctionCallInfo fcinfo, int n, const char *name);
extern Bytes arg_identifier(FunctionCallInfo fcinfo, int n, const char *name,
							int max_bytes);
extern Bytes arg_tenant(FunctionCallInfo fcinfo, int n);
extern const char *arg_name_or(FunctionCallInfo fcinfo, int n, const char *fallback);
extern const char *arg_name(FunctionCallInfo fcinfo, int n, const char *name);
extern bool arg_untrusted_text(FunctionCallInfo fcinfo, int n, int max_bytes, Bytes *out);
extern NullableDatum arg_payload(FunctionCallInfo fcinfo, int n, const char *name);
extern Duration arg_duration(FunctionCallInfo fcinfo, int n, const char *name);
extern Duration arg_duration_or(FunctionCallInfo fcinfo, int n, const char *name,
								Duration fallback);
extern WaitBudget arg_wait(FunctionCallInfo fcinfo, int n);

#endif
