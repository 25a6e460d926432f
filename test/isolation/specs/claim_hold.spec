# idem_hold() keeps a lapsed claim from takeover, and lets heartbeats through.

setup {
	CREATE TABLE held AS SELECT ticket FROM idem_claim('hold', 'k', lease => '1 microsecond');
}
teardown { DROP TABLE held; DELETE FROM idem.keys WHERE scope = 'hold'; }

session worker
setup { SET idempotency.wait = '5min'; BEGIN; }
step w_hold { SELECT idem_hold(ticket) FROM held; }
step w_savepoint { SAVEPOINT s; }
step w_undo { ROLLBACK TO s; }
step w_finish { SELECT idem_finish(ticket, '"done"') FROM held; }
step w_get { SELECT state FROM idem_get('hold', 'k'); }
step w_commit { COMMIT; }

# These heartbeats leave the lease lapsed, so that only the hold protects the claim.
session heart
setup { SET idempotency.wait = '5min'; SET idempotency.purge_interval = 0; }
step h_begin { BEGIN; }
step h_beat { SELECT idem_extend(ticket, '1 microsecond') IS NOT NULL AS extended FROM held; }
step h_commit { COMMIT; }

# Stands for a writer that has locked the row and not yet updated it.
step h_lock { SELECT finished FROM idem.keys WHERE scope = 'hold' FOR NO KEY UPDATE; }

step h_expire_soon {
	UPDATE idem.keys SET ttl_us = 1 WHERE scope = 'hold';
}

session rival
setup { SET idempotency.wait = '5min'; SET idempotency.purge_interval = 0; }
step r_try { SELECT outcome FROM idem_try_claim('hold', 'k'); }
step r_claim { SELECT outcome, response FROM idem_claim('hold', 'k'); }
step r_forget { SELECT idem_forget('hold', 'k'); }
step r_beat { SELECT idem_extend(ticket, '1 microsecond') IS NOT NULL AS extended FROM held; }

# A takeover waits for the end of the hold.
permutation w_hold r_try r_claim w_commit
permutation w_hold r_claim w_finish w_commit
permutation w_savepoint w_hold r_claim w_undo w_commit
permutation w_hold r_forget w_commit

# A heartbeat does not wait, end the hold, or cause a serialization failure.
permutation w_hold h_beat h_beat r_try w_finish w_get w_commit

# A hold that meets a heartbeat covers the version that the heartbeat writes.
permutation h_begin h_beat w_hold h_commit r_try w_commit
permutation h_begin h_lock w_hold h_beat h_commit r_try w_commit

# A heartbeat waits for another writer, and not for the hold beside it.
permutation w_hold h_begin h_lock r_beat h_commit w_commit

# A held claim does not expire.
permutation h_expire_soon w_hold h_beat r_try w_finish w_commit
