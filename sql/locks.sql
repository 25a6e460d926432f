-- leased, fenced locks
\pset format unaligned
\pset tuples_only on

-- a second lock on the same connection is refused
SELECT ticket AS first, fence AS first_fence FROM idem_lock('report', '1 hour') \gset
SELECT acquired, ticket IS NULL, fence IS NULL, retry_after BETWEEN 3000 AND 3600 FROM idem_try_lock('report', '1 hour');
\set VERBOSITY terse
SELECT * FROM idem_lock('report', '1 hour', wait => '10 ms');
\set VERBOSITY default

-- a lock never meets a key
SELECT idem_once('report', 'report'), idem_forget('report', 'report'), acquired FROM idem_try_lock('report', '1 hour');
SELECT idem_finish(:'first');
SELECT idem_checkpoint(:'first', 'step');

-- extend and release on another connection; the lock does not come back
\connect
SELECT idem_extend(:'first', '2 hours') > now() + '119 minutes', idem_hold(:'first');
SELECT idem_release(:'first'), idem_release(:'first');
SELECT idem_extend(:'first', '1 hour');

-- a lease that ran out works until a takeover; then the old ticket can do nothing
SELECT ticket AS slow, fence AS slow_fence FROM idem_lock('report', '1 microsecond') \gset
SELECT idem_hold(:'slow');
SELECT ticket AS next, fence AS next_fence FROM idem_lock('report', '1 hour') \gset
SELECT :first_fence < :slow_fence, :slow_fence < :next_fence, idem_release(:'slow');
SELECT idem_hold(:'slow');
SELECT acquired FROM idem_try_lock('report', '1 hour');

-- fences rise when the row is gone, and when the clock is behind the row
DELETE FROM idem.keys WHERE kind = 'l' AND key = 'report';
SELECT fence > :next_fence, idem_release(ticket) FROM idem_lock('report', '1 hour');
UPDATE idem.keys SET fence = 9e18, expires_at = '2000-01-01' WHERE kind = 'l' AND key = 'report';
SELECT fence, idem_release(ticket) FROM idem_lock('report', '1 hour');
SELECT fence, idem_release(ticket) FROM idem_lock('report', '1 hour');

-- a lost reply: the same nonce gets the same ticket and fence
SELECT gen_random_uuid() AS nonce \gset
SELECT ticket, fence FROM idem_lock('nonce', '1 hour', :'nonce') \gset
SELECT ticket = :'ticket', fence = :fence FROM idem_lock('nonce', '1 hour', :'nonce');
SELECT acquired FROM idem_try_lock('nonce', '1 hour', gen_random_uuid());
SELECT idem_release(:'ticket');

SELECT * FROM idem_lock('report', NULL);
SELECT * FROM idem_lock('report', '-1 s');
SELECT * FROM idem_lock('', '1 s');
