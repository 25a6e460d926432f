# A claim fails to serialize only if its own record was committed after the snapshot.

setup {
	CREATE TABLE early AS SELECT key, ticket FROM unnest(ARRAY['open', 'done', 'gone']) key,
		idem_claim('snapshot', key);
	SELECT count(idem_finish(ticket, '"early"')) FROM early WHERE key = 'done';
	SELECT count(idem_release(ticket)) FROM early WHERE key = 'gone';
}
teardown { DROP TABLE early; DELETE FROM idem.keys WHERE scope = 'snapshot'; }

session a
setup { BEGIN; SELECT FROM early; }
step a_run_1 { SELECT outcome, idem_finish(ticket, '"from a"') FROM idem_claim('snapshot', '1'); }
step a_run_3 { SELECT outcome, idem_finish(ticket) FROM idem_claim('snapshot', '3'); }
step a_replay { SELECT outcome FROM idem_claim('snapshot', 'done'); }
step a_release_gone { SELECT idem_release(ticket) FROM early WHERE key = 'gone'; }
step a_beat { SELECT idem_extend(ticket, '1 hour') > now() AS extended FROM early WHERE key = 'open'; }
step a_commit { COMMIT; }

session b
setup { BEGIN; SELECT FROM early; }
step b_claim_1 { SELECT outcome, response FROM idem_claim('snapshot', '1'); }
step b_try_1 { SELECT outcome, response FROM idem_try_claim('snapshot', '1'); }
step b_get_1 { SELECT state FROM idem_get('snapshot', '1'); }
step b_run_2 { SELECT outcome, idem_finish(ticket) FROM idem_claim('snapshot', '2'); }
step b_replay { SELECT outcome FROM idem_claim('snapshot', 'done'); }
step b_release_gone { SELECT idem_release(ticket) FROM early WHERE key = 'gone'; }
step b_finish { SELECT idem_finish(ticket, '"from b"') FROM early WHERE key = 'open'; }
step b_claim_open { SELECT outcome, response FROM idem_claim('snapshot', 'open'); }
step b_commit { COMMIT; }

# The same key.
permutation a_run_1 a_commit b_get_1 b_claim_1 b_commit
permutation a_run_1 a_commit b_try_1 b_commit

# Different keys on one index page, a shared replay, and looks at a record that is gone.
permutation a_replay b_replay a_run_1 b_run_2 a_run_3 a_commit b_commit
permutation a_release_gone b_release_gone a_run_1 b_run_2 a_commit b_commit

# A heartbeat on the caller's own ticket.
permutation a_beat a_commit b_finish b_claim_open b_commit
