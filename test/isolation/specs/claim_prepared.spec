# A prepared transaction is an ordinary twin.

teardown { DELETE FROM idem.keys WHERE scope = 'prepared'; }

session a
step a_prepare {
	BEGIN;
	SELECT idem_finish(ticket, '"from a"') FROM idem_claim('prepared', 'k');
	PREPARE TRANSACTION 'claim_prepared';
}
step a_commit { COMMIT PREPARED 'claim_prepared'; }
step a_rollback { ROLLBACK PREPARED 'claim_prepared'; }
step a_try { SELECT outcome FROM idem_try_claim('prepared', 'k'); }

session b
setup { SET idempotency.wait = '5min'; }
step b_snapshot { BEGIN; SELECT outcome FROM idem_try_claim('prepared', 'k'); }
step b_claim { SELECT outcome, response FROM idem_claim('prepared', 'k'); }
step b_commit { COMMIT; }

permutation a_prepare a_try b_snapshot b_claim(*) a_commit b_commit
permutation a_prepare b_snapshot b_claim(*) a_rollback b_commit
