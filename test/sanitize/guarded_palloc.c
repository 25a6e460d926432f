/*
 * guarded_palloc.c
 *		Shows AddressSanitizer the bounds of what the extension allocates.
 *
 * A memory context carves small chunks out of large blocks, within which the
 * sanitizer sees nothing.  A large chunk is malloc'd and freed by itself, so the
 * linker sends our allocations here, to be made large with the excess poisoned.
 */
#include "postgres.h"

#include <sanitizer/asan_interface.h>

#include "utils/memutils.h"

extern void *__real_palloc(Size size);
extern void *__wrap_palloc(Size size);
extern void *__wrap_palloc0(Size size);
extern char *__wrap_pnstrdup(const char *in, Size len);

void *
__wrap_palloc(Size size)
{
	Size padded = Max(size, ALLOCSET_SEPARATE_THRESHOLD + 1);
	char *chunk = __real_palloc(padded);

	ASAN_POISON_MEMORY_REGION(chunk + size, MAXALIGN(padded) - size);
	return chunk;
}

void *
__wrap_palloc0(Size size)
{
	return memset(__wrap_palloc(size), 0, size);
}

char *
__wrap_pnstrdup(const char *in, Size len)
{
	len = strnlen(in, len);
	return memcpy(__wrap_palloc0(len + 1), in, len);
}
