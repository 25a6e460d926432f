# Two transactions claim one key. The second never hears of a claim that may yet roll back.

teardown { DELETE FROM idem.keys WHERE scope = 'twin'; }

session a
setup { BEGIN; }
step a_claim { SELECT outcome FROM idem_claim('twin', 'k', '1'); }
step a_run { SELECT outcome, idem_finish(ticket, '"from a"') FROM idem_claim('twin', 'k', '1'); }
step a_savepoint { SAVEPOINT s; }
step a_undo { ROLLBACK TO s; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET idempotency.wait = '5min'; BEGIN; }
step b_claim { SELECT outcome, response FROM idem_claim('twin', 'k', '1'); }
step b_different { SELECT outcome, response FROM idem_claim('twin', 'k', '2'); }
step b_try { SELECT outcome, response, retry_after FROM idem_try_claim('twin', 'k', '1'); }
step b_get { SELECT state FROM idem_get('twin', 'k'); }
step b_no_wait { SELECT outcome FROM idem_claim('twin', 'k', '1', wait => '0'); }
step b_short_wait { SELECT outcome FROM idem_claim('twin', 'k', '1', wait => '20 ms'); }
step b_commit { COMMIT; }

# The waiter gets the winner's response, or the key if the winner rolls back.
permutation a_run b_claim a_commit b_commit
permutation a_run b_claim a_rollback b_commit
permutation a_savepoint a_run b_claim a_undo a_commit b_commit

# Only a committed request can be a mismatch.
permutation a_run b_different a_commit b_commit
permutation a_run b_different a_rollback b_commit

# Those who do not wait learn nothing of the twin's response.
permutation a_run b_try b_get a_rollback b_try b_commit
permutation a_claim b_no_wait a_commit b_commit
permutation a_claim b_short_wait(*) b_commit a_commit
