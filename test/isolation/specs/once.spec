# A message delivered twice at once, alone and in batches. "Duplicate" is said only
# of a delivery that has committed.

teardown { TRUNCATE idem.keys; }

session a
setup { BEGIN; }
step a_once { SELECT idem_once('inbox', 'm'); }
step a_batch { SELECT * FROM idem_once_many('inbox', ARRAY['a', 'm', 'z']); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET idempotency.wait = '3 min'; }
step b_once { SELECT idem_once('inbox', 'm'); }
step b_other { SELECT idem_once('inbox', 'other'); }
step b_no_wait { SELECT idem_once('inbox', 'm', wait => '0'); }
step b_batch { SELECT * FROM idem_once_many('inbox', ARRAY['z', 'n', 'm']); }
step b_long_batch { SELECT count(*) FILTER (WHERE is_new) FROM idem_once_many('inbox', string_to_array('1 2 3 4 5 6 7 8 9 m', ' ')); }

permutation a_once b_other b_no_wait b_once a_commit
permutation a_once b_once a_rollback
permutation a_batch b_batch a_commit
permutation a_batch b_batch a_rollback
permutation a_once b_long_batch a_commit
permutation a_once b_long_batch a_rollback
