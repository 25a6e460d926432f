/*
 * rules.h
 *		What each event does to an order or a refund in each state.
 */
#ifndef IDEM_RULES_H
#define IDEM_RULES_H

/* Where an order, or a refund under one key, stands. */
typedef enum Standing
{
	ORDER_UNPAID,
	ORDER_LIVE,	  /* unpaid, with an attempt inside its lease */
	ORDER_LAPSED, /* unpaid, with an attempt past its lease */
	ORDER_PAID,
	ORDER_CLOSED, /* in any other status, or deleted */
	REFUND_IS_NONE,
	REFUND_IS_LIVE,
	REFUND_IS_LAPSED,
	REFUND_IS_FAILED,
	REFUND_IS_DONE,
	STANDING_COUNT
} Standing;

typedef enum Event
{
	EVENT_BEGIN,
	EVENT_CONFIRM,
	EVENT_FAIL,
	EVENT_CONFIRM_OTHER_AMOUNT, /* for orders only */
	EVENT_COUNT
} Event;

typedef enum Ruling
{
	RULE_IGNORE,
	RULE_NEW,
	RULE_RECOVER,
	RULE_DONE,
	RULE_BUSY,	 /* ID001 */
	RULE_REFUSE, /* ID006 */
	RULE_APPLY,
	RULE_SECOND_PAYMENT,
	RULE_WRONG_AMOUNT,
	RULE_WRONG_STATE,
	RULE_FAIL
} Ruling;

extern Ruling rule_for(Standing standing, Event event);

#endif
