# A slow holder, whose lease has run out, against the next one.

setup { CREATE TABLE slow AS SELECT ticket, fence FROM idem_lock('job', '1 microsecond'); }
teardown { DROP TABLE slow; TRUNCATE idem.keys; }

session a
setup { SET idempotency.wait = '3 min'; BEGIN; }
step a_hold { SELECT idem_hold(ticket) FROM slow; }
step a_release { SELECT idem_release(ticket) FROM slow; }
step a_extend { SELECT idem_extend(ticket, '1 hour') > now() AS extended FROM slow; }
step a_end { COMMIT; }

session b
setup { SET idempotency.wait = '3 min'; }
step b_begin { BEGIN; }
step b_try { SELECT acquired FROM idem_try_lock('job', '1 hour'); }
step b_lock { SELECT l.fence > slow.fence AS fence_rose FROM slow, idem_lock('job', '1 hour') l; }
step b_commit { COMMIT; }
step b_rollback { ROLLBACK; }

# A hold keeps the lock until the holder's writes have committed.
permutation a_hold b_try b_lock a_end

# After a takeover the old ticket can neither release nor commit.
permutation b_begin b_lock a_release b_commit a_hold a_end b_try
permutation b_begin b_lock a_hold b_rollback a_end

# A late heartbeat wins if it comes first; a release hands the lock on.
permutation a_extend b_try a_end b_try
permutation a_release b_lock a_end
