/*
 * secret.h
 *		The secrets that sign submit tokens.
 */
#ifndef IDEM_SECRET_H
#define IDEM_SECRET_H

#include "common/bytes.h"

typedef struct Secret
{
	int64 id;
	Bytes key; /* valid until the next call of either function */
} Secret;

extern Secret secret_newest(void);
extern bool secret_find(int64 id, Secret *secret);

#endif
