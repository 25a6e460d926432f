# A purge never waits, and removes only what nobody has an interest in.

setup
{
	TRUNCATE idem.keys;
	CREATE TABLE tickets AS SELECT ticket FROM idem_claim('purge', 'held');
	SELECT FROM idem_claim('purge', 'leased', ttl => '1 microsecond', lease => '1 hour');
	SELECT FROM idem_once_many('purge', ARRAY['old 1', 'old 2', 'old 3'], ttl => '1 microsecond');
}

teardown
{
	DROP TABLE tickets;
	TRUNCATE idem.keys;
}

session a
setup			{ BEGIN; }
step a_look		{ SELECT count(*) FROM tickets; }
step a_purge_1	{ SELECT idem_purge(1); }
step a_purge	{ SELECT idem_purge(); }
step a_commit	{ COMMIT; }
step a_rollback	{ ROLLBACK; }

session b
setup			{ BEGIN; }
step b_purge	{ SELECT idem_purge(); }
step b_hold		{ SELECT idem_hold(ticket) FROM tickets; }
step b_claim	{ SELECT outcome FROM idem_claim('purge', 'old 1', wait => '3 minutes'); }
step b_brief	{ SELECT idem_once('purge', 'brief', ttl => '1 microsecond'); }
step b_commit	{ COMMIT; }

session c
step c_begin	{ BEGIN; }
step c_hold		{ SELECT idem_hold(ticket) FROM tickets; }
step c_commit	{ COMMIT; }

session d
step d_expire	{ UPDATE idem.keys SET expires_at = created_at WHERE key = 'held'; }
step d_purge	{ SELECT idem_purge(); }
step d_keys		{ SELECT key FROM idem.keys ORDER BY key; }

# Two purges at once while a third connection holds an expired row.
permutation c_begin c_hold d_expire a_purge_1 b_purge a_commit b_commit d_keys c_commit d_purge d_keys

# A row with two holders stays until both are gone.
permutation c_begin c_hold b_hold d_expire a_purge a_commit c_commit d_purge b_commit d_purge

# A claim that meets a purge looks again and gets the key, whichever way the purge ends.
permutation a_purge b_claim a_commit b_commit d_keys
permutation a_purge b_claim a_rollback b_commit d_keys

# An expired key that is being claimed afresh is left, as is an uncommitted record.
permutation b_claim b_brief a_purge a_commit b_commit d_keys

# So is one that was claimed afresh after the purge's transaction took its snapshot.
permutation a_look b_claim b_commit a_purge a_commit d_keys
