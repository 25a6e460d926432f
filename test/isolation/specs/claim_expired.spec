# An expired record is replaced by one claimant, whether or not it is being deleted.

setup {
	SET idempotency.purge_interval = 0;
	SELECT idem_finish(ticket, '"stale"') FROM idem_claim('expired', 'k', '1', ttl => '1 microsecond');
}
teardown { DELETE FROM idem.keys WHERE scope = 'expired'; }

session a
setup { SET idempotency.purge_interval = 0; BEGIN; }
step a_run { SELECT outcome, idem_finish(ticket, '"from a"') FROM idem_claim('expired', 'k', '2'); }
step a_delete { DELETE FROM idem.keys WHERE scope = 'expired'; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET idempotency.purge_interval = 0; SET idempotency.wait = '5min'; }
step b_claim { SELECT outcome, response FROM idem_claim('expired', 'k', '2'); }

permutation a_run b_claim a_commit
permutation a_run b_claim a_rollback
permutation a_delete b_claim a_commit
permutation a_delete b_claim a_rollback
