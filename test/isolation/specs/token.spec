# One form submitted twice at once.

setup { CREATE TABLE form AS SELECT idem_issue_token('order') AS token; }
teardown { DROP TABLE form; TRUNCATE idem.keys; }

session a
setup { BEGIN; }
step a_submit { SELECT idem_consume_token('order', token) FROM form; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_try { SELECT idem_try_consume_token('order', token) FROM form; }
step b_submit { SELECT idem_consume_token('order', token, wait => '3 min') FROM form; }

permutation a_submit b_try b_submit a_commit b_try
permutation a_submit b_submit a_rollback b_try
