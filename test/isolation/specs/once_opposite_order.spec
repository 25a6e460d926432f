# A sends keys 1 to 100 while B sends 100 to 1. A gate on the middle key stops both
# halfway, where batches claimed in input order would go on to deadlock.

teardown { TRUNCATE idem.keys; }

session gate
setup { BEGIN; }
step close { SELECT idem_once('inbox', '50'); }
step open { ROLLBACK; }

session a
setup { SET idempotency.wait = '3 min'; BEGIN; }
step up { SELECT count(*) FILTER (WHERE is_new) FROM idem_once_many('inbox', ARRAY(SELECT generate_series(1, 100)::text)); }
step a_commit { COMMIT; }

session b
setup { SET idempotency.wait = '3 min'; }
step down { SELECT count(*) FILTER (WHERE is_new) FROM idem_once_many('inbox', ARRAY(SELECT generate_series(100, 1, -1)::text)); }

permutation close up down open a_commit
