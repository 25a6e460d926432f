/*
 * start_first.c
 *		Starts AddressSanitizer before any other library's constructor.
 *
 * Otherwise a malloc() inside bindtextdomain() starts it, under a lock that its
 * start-up takes too, and the server hangs.  Link with -z initfirst.
 */
extern void __asan_init(void);

__attribute__((constructor)) static void
start_sanitizer(void)
{
	__asan_init();
}
