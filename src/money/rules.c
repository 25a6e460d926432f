/*
 * rules.c
 *		The payment and refund rules.  docs/payments.md shows the same table.
 *
 * Repeats are sorted out first: a confirm here has a reference that is new or may be
 * judged again, and an order's fail has the current payment id.
 */
#include "postgres.h"

#include "money/rules.h"

/* clang-format off */
static const Ruling rules[STANDING_COUNT][EVENT_COUNT] = {
	/*					   begin		 confirm			  fail		   confirm, other amount */
	[ORDER_UNPAID]		= {RULE_NEW,	 RULE_APPLY,		  RULE_FAIL,   RULE_WRONG_AMOUNT},
	[ORDER_LIVE]		= {RULE_BUSY,	 RULE_APPLY,		  RULE_FAIL,   RULE_WRONG_AMOUNT},
	[ORDER_LAPSED]		= {RULE_RECOVER, RULE_APPLY,		  RULE_FAIL,   RULE_WRONG_AMOUNT},
	[ORDER_PAID]		= {RULE_DONE,	 RULE_SECOND_PAYMENT, RULE_FAIL,   RULE_SECOND_PAYMENT},
	[ORDER_CLOSED]		= {RULE_REFUSE,	 RULE_WRONG_STATE,	  RULE_FAIL,   RULE_WRONG_STATE},

	[REFUND_IS_NONE]	= {RULE_NEW},
	[REFUND_IS_LIVE]	= {RULE_BUSY,	 RULE_APPLY,		  RULE_FAIL},
	[REFUND_IS_LAPSED]	= {RULE_RECOVER, RULE_APPLY,		  RULE_FAIL},
	[REFUND_IS_FAILED]	= {RULE_NEW,	 RULE_APPLY,		  RULE_IGNORE},
	[REFUND_IS_DONE]	= {RULE_DONE,	 RULE_IGNORE,		  RULE_IGNORE},
};
/* clang-format on */

Ruling
rule_for(Standing standing, Event event)
{
	return rules[standing][event];
}
