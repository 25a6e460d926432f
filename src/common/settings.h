/*
 * settings.h
 *		The idempotency.* parameters.
 */
#ifndef IDEM_SETTINGS_H
#define IDEM_SETTINGS_H

#include "common/clock.h"

extern void settings_init(void);
extern Duration setting_ttl(void);
extern Duration setting_wait(void);
extern Duration setting_purge_interval(void);

#endif
