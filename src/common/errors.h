/*
 * errors.h
 *		The extension's SQLSTATEs.  Clients match on them, so they never change.
 */
#ifndef IDEM_ERRORS_H
#define IDEM_ERRORS_H

#define ERRCODE_IDEM_IN_PROGRESS MAKE_SQLSTATE('I', 'D', '0', '0', '1')
#define ERRCODE_IDEM_MISMATCH MAKE_SQLSTATE('I', 'D', '0', '0', '2')
#define ERRCODE_IDEM_TICKET_LOST MAKE_SQLSTATE('I', 'D', '0', '0', '3')
#define ERRCODE_IDEM_ALREADY_DONE MAKE_SQLSTATE('I', 'D', '0', '0', '4')
#define ERRCODE_IDEM_NOT_FOUND MAKE_SQLSTATE('I', 'D', '0', '0', '5')
#define ERRCODE_IDEM_WRONG_STATE MAKE_SQLSTATE('I', 'D', '0', '0', '6')
#define ERRCODE_IDEM_STALE_VERSION MAKE_SQLSTATE('I', 'D', '0', '0', '7')
#define ERRCODE_IDEM_INSUFFICIENT MAKE_SQLSTATE('I', 'D', '0', '0', '8')
#define ERRCODE_IDEM_TOKEN_USED MAKE_SQLSTATE('I', 'D', '0', '0', '9')
#define ERRCODE_IDEM_TOKEN_EXPIRED MAKE_SQLSTATE('I', 'D', '0', '1', '0')
#define ERRCODE_IDEM_TOKEN_INVALID MAKE_SQLSTATE('I', 'D', '0', '1', '1')

#endif
