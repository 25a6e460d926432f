# A duplicate meets a claim that was committed open, while its holder ends it.

setup {
	CREATE TABLE open_claim AS
	SELECT ticket FROM idem_claim('open', 'k', nonce => '00000000-0000-0000-0000-00000000000a');
}
teardown { DROP TABLE open_claim; DELETE FROM idem.keys WHERE scope = 'open'; }

session a
step a_begin { BEGIN; }
step a_finish { SELECT idem_finish(ticket, '"from a"') FROM open_claim; }
step a_release { SELECT idem_release(ticket) FROM open_claim; }
step a_checkpoint { SELECT idem_checkpoint(ticket, 'sent') FROM open_claim; }
step a_forget { SELECT idem_forget('open', 'k'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET idempotency.wait = '5min'; BEGIN; SELECT FROM open_claim; }
step b_claim { SELECT outcome, response, attempt, progress FROM idem_claim('open', 'k'); }
step b_same_nonce {
	SELECT outcome, ticket = (SELECT ticket FROM open_claim) AS same_ticket
	FROM idem_claim('open', 'k', nonce => '00000000-0000-0000-0000-00000000000a');
}
step b_other_nonce {
	SELECT outcome FROM idem_try_claim('open', 'k', nonce => '00000000-0000-0000-0000-00000000000b');
}
step b_finish { SELECT idem_finish(ticket, '"from b"') FROM open_claim; }
step b_checkpoint { SELECT idem_checkpoint(ticket, 'sent') FROM open_claim; }
step b_short_wait { SET LOCAL idempotency.wait = '20ms'; }
step b_commit { COMMIT; }

# With no transaction to wait on, the duplicate polls.
permutation b_claim(*) a_finish b_commit
permutation b_claim(*) a_release b_commit

# The record goes away between the duplicate's first look and its second.
permutation a_begin a_release b_claim a_commit b_commit
permutation a_begin a_forget b_claim a_commit b_commit
permutation a_begin a_checkpoint a_release b_claim a_commit b_commit

# The nonce's owner gets its ticket back, unless a finish under way commits.
permutation b_other_nonce b_same_nonce b_commit
permutation a_begin a_finish b_same_nonce a_rollback b_commit
permutation a_begin a_finish b_same_nonce a_commit b_commit

# Of two users of one ticket, one finishes, and one records a step.
permutation a_begin a_finish b_finish a_commit b_commit
permutation a_begin a_finish b_finish a_rollback b_commit
permutation a_begin a_checkpoint b_checkpoint a_commit b_commit
permutation a_begin a_finish b_short_wait b_finish(*) b_commit a_commit
