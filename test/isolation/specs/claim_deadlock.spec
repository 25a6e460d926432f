# A wait for a key is an ordinary lock wait, so the deadlock detector sees it.

teardown { DELETE FROM idem.keys WHERE scope = 'deadlock'; }

session a
setup { SET idempotency.wait = '5min'; SET deadlock_timeout = '5min'; BEGIN; }
step a_first { SELECT outcome FROM idem_claim('deadlock', '1'); }
step a_second { SELECT outcome FROM idem_claim('deadlock', '2'); }
step a_commit { COMMIT; }

session b
setup { SET idempotency.wait = '5min'; SET deadlock_timeout = '10ms'; BEGIN; }
step b_second { SELECT outcome FROM idem_claim('deadlock', '2'); }
step b_first { SELECT outcome FROM idem_claim('deadlock', '1'); }
step b_rollback { ROLLBACK; }

permutation a_first b_second a_second(b_first) b_first(*) b_rollback a_commit
