# A lease has run out. The old holder or one newcomer gets the claim, never both.

setup {
	CREATE TABLE lapsed AS SELECT ticket FROM idem_claim('takeover', 'k', lease => '1 microsecond');
}
teardown { DROP TABLE lapsed; DELETE FROM idem.keys WHERE scope = 'takeover'; }

session old
setup { SET idempotency.wait = '5min'; BEGIN; }
step old_finish { SELECT idem_finish(ticket, '"old"') FROM lapsed; }
step old_extend { SELECT idem_extend(ticket, '1 hour') > now() AS extended FROM lapsed; }
step old_hold { SELECT idem_hold(ticket) FROM lapsed; }
step old_release { SELECT idem_release(ticket) FROM lapsed; }
step old_commit { COMMIT; }
step old_rollback { ROLLBACK; }

session b
setup { SET idempotency.wait = '5min'; BEGIN; }
step b_claim { SELECT outcome, attempt, response FROM idem_claim('takeover', 'k'); }
step b_try { SELECT outcome FROM idem_try_claim('takeover', 'k'); }
step b_commit { COMMIT; }
step b_rollback { ROLLBACK; }

session c
setup { SET idempotency.wait = '5min'; }
step c_try { SELECT outcome FROM idem_try_claim('takeover', 'k'); }
step c_claim { SELECT outcome, attempt FROM idem_claim('takeover', 'k'); }

# The newcomer is first.
permutation b_claim old_finish b_commit old_commit
permutation b_claim old_finish b_rollback old_commit
permutation b_claim old_hold b_commit old_commit
permutation b_claim old_release b_commit old_commit c_try

# The old holder is first.
permutation old_finish b_claim old_commit b_commit
permutation old_finish b_claim old_rollback b_commit
permutation old_extend b_try old_commit b_commit c_try

# Two newcomers.
permutation b_claim c_try b_commit c_try old_commit
permutation b_claim c_claim b_rollback old_commit
