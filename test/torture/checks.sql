-- Each view in schema "violation" lists what breaks the rule in its comment.
CREATE EXTENSION amcheck;
CREATE SCHEMA violation;

-- A row for each answer that a client got, or for a call that got none. Times are in seconds.
CREATE UNLOGGED TABLE history (
    op bigint, function text, argument text, started float8, ended float8, fate text,
    sqlstate text, kind text, key bigint, outcome text, response text);

CREATE VIEW outcomes AS
SELECT function, string_agg(told || ' ' || count, ', ' ORDER BY count DESC)
FROM (SELECT function, coalesce(outcome, sqlstate, 'unanswered') AS told, count(*)
      FROM history GROUP BY 1, 2) counts
GROUP BY 1 ORDER BY 1;

CREATE VIEW violation.effect_twice AS
SELECT kind, key, array_agg(op) AS ops FROM effects GROUP BY 1, 2 HAVING count(*) > 1;
COMMENT ON VIEW violation.effect_twice IS 'no effect happened twice';

CREATE VIEW violation.effect_lost AS
SELECT * FROM history h
WHERE outcome = 'applied' AND fate = 'committed'
  AND NOT EXISTS (SELECT FROM effects e WHERE (e.kind, e.key, e.op) = (h.kind, h.key, h.op));
COMMENT ON VIEW violation.effect_lost IS 'no acknowledged effect was lost';

CREATE VIEW violation.false_duplicate AS
SELECT * FROM history h
WHERE outcome = 'duplicate'
  AND NOT EXISTS (SELECT FROM effects e WHERE (e.kind, e.key) = (h.kind, h.key));
COMMENT ON VIEW violation.false_duplicate IS 'whoever heard "duplicate" could rely on the effect';

CREATE VIEW violation.effect_of_nothing AS
SELECT * FROM effects e
WHERE NOT EXISTS (SELECT FROM history h WHERE h.op = e.op AND fate <> 'aborted');
COMMENT ON VIEW violation.effect_of_nothing IS 'nothing that rolled back left an effect';

CREATE VIEW violation.other_response AS
SELECT h.*, e.response AS effect FROM history h JOIN effects e USING (kind, key)
WHERE (outcome = 'duplicate' OR outcome = 'applied' AND fate = 'committed')
  AND (h.response IS DISTINCT FROM e.response
       OR kind = 'claim' AND NOT starts_with(h.response, h.argument));
COMMENT ON VIEW violation.other_response IS 'each key had one response, given only for its request';

CREATE VIEW violation.record_and_effect AS
SELECT kind, key, e.op, r.records
FROM (SELECT * FROM effects WHERE kind IN ('claim', 'run', 'once', 'lease', 'transfer')) e
FULL JOIN (SELECT scope COLLATE "default" AS kind, key::bigint, count(*) AS records FROM idem.keys
           WHERE kind = 'k' AND finished AND scope <> 'expiring' GROUP BY 1, 2) r USING (kind, key)
WHERE e.op IS NULL OR r.records IS DISTINCT FROM 1;
COMMENT ON VIEW violation.record_and_effect IS 'finished records and effects match one to one';

CREATE VIEW violation.expired_early AS
SELECT * FROM (SELECT *, lag(earliest) OVER (PARTITION BY key ORDER BY latest) AS previous
               FROM admissions) a
WHERE latest < previous + 5 * lease();
COMMENT ON VIEW violation.expired_early IS 'no key expired, or was purged, before its time';

CREATE VIEW grants AS
SELECT kind, key, response::bigint AS number, argument AS nonce, started, ended FROM history
WHERE function IN ('lease_claim', 'lock_acquire') AND outcome IN ('new', 'recovered')
  AND fate = 'committed';

CREATE VIEW violation.grant_lost AS
SELECT kind, key, coalesce(nonce, number::text) AS nonce_or_fence FROM grants
EXCEPT SELECT * FROM acquisitions;
COMMENT ON VIEW violation.grant_lost IS 'no acknowledged lease or lock was lost';

-- Releasing a first attempt deletes its record, so that the next is a first attempt again.
CREATE VIEW violation.attempt_twice AS
SELECT key, number AS attempt, count(*) FROM grants
LEFT JOIN (SELECT key, 1 AS number, count(*) AS releases FROM history
           WHERE function = 'lease_release' AND fate <> 'aborted' GROUP BY 1) r USING (key, number)
WHERE kind = 'lease'
GROUP BY key, number, releases HAVING count(DISTINCT nonce) > 1 + coalesce(releases, 0);
COMMENT ON VIEW violation.attempt_twice IS 'each attempt at a leased key had one holder';

CREATE VIEW violation.released_ticket_worked AS
SELECT f.* FROM history r JOIN history f USING (key, argument)
WHERE r.function = 'lease_release' AND r.outcome = 'released' AND r.fate = 'committed'
  AND f.function = 'lease_finish' AND f.outcome = 'applied';
COMMENT ON VIEW violation.released_ticket_worked IS 'no ticket finished after its release';

CREATE VIEW fences AS
SELECT key AS name, number AS fence, started, ended,
       lead(number) OVER by_fence AS next_fence, lead(ended) OVER by_fence AS next_ended,
       max(started) OVER by_fence AS latest_start
FROM grants WHERE kind = 'lock' WINDOW by_fence AS (PARTITION BY key ORDER BY number);

CREATE VIEW violation.fence_fell AS
SELECT * FROM fences WHERE next_fence = fence OR ended < latest_start;
COMMENT ON VIEW violation.fence_fell IS 'fences rose with every acquisition';

CREATE VIEW violation.lock_shared AS
SELECT f.* FROM fences f
LEFT JOIN (SELECT key AS name, split_part(argument, ' ', 1)::bigint AS fence, started AS released
           FROM history WHERE function = 'lock_release' AND fate <> 'aborted') r USING (name, fence)
WHERE next_ended < least(started + extract(epoch FROM lease()), released);
COMMENT ON VIEW violation.lock_shared IS 'no lock changed hands before its release or its lease''s end';

CREATE VIEW violation.stale_write AS
SELECT * FROM (SELECT *, lag(fence) OVER (PARTITION BY name ORDER BY position) AS previous
               FROM guarded_writes) w
WHERE fence < previous;
COMMENT ON VIEW violation.stale_write IS 'no holder wrote after its successor';

CREATE VIEW violation.balance AS
SELECT a.*, moved FROM accounts a
LEFT JOIN (SELECT id, sum(delta) AS moved
           FROM effects, LATERAL (VALUES (payer(key), -amount(key)), (payee(key), amount(key))) l (id, delta)
           WHERE kind = 'transfer' GROUP BY 1) m USING (id)
WHERE balance < 0 OR balance <> opening + coalesce(moved, 0);
COMMENT ON VIEW violation.balance IS 'money was conserved: each balance is the sum of its transfers';

-- What the provider did: it moves money once for each key that it is sent and does not decline.
CREATE VIEW provider AS
SELECT DISTINCT kind, key, argument AS request, response AS provider_key FROM history
WHERE (function = 'pay_begin' OR function = 'refund_begin' AND fate = 'committed')
  AND outcome IN ('new', 'recovered') AND response !~ '[01]$';

CREATE VIEW violation.moved_twice AS
SELECT kind, key, request, array_agg(provider_key) FROM provider GROUP BY 1, 2, 3 HAVING count(*) > 1;
COMMENT ON VIEW violation.moved_twice IS 'no order was charged twice, and no refund paid twice';

CREATE VIEW violation.over_refunded AS
SELECT id, refunded, refundable
FROM (SELECT key AS id, 50 * count(*) AS refunded FROM provider WHERE kind = 'refund' GROUP BY 1) r
JOIN orders USING (id)
LEFT JOIN idem_pay_get('shop', id::text) p ON provider_ref = paid_by
WHERE (refundable BETWEEN 0 AND 100 - refunded) IS NOT TRUE;
COMMENT ON VIEW violation.over_refunded IS 'every refund was reserved, and none exceeded its payment';

CREATE VIEW violation.payment_lost AS
SELECT key, argument AS reference FROM history
WHERE function = 'pay_confirm' AND fate = 'committed'
  AND NOT EXISTS (SELECT FROM idem_pay_get('shop', key::text) WHERE provider_ref = argument)
UNION ALL
SELECT id, paid_by FROM orders LEFT JOIN effects ON kind = 'payment' AND key = id
WHERE (status <> 'unpaid') <> (op IS NOT NULL);
COMMENT ON VIEW violation.payment_lost IS 'every acknowledged payment is recorded, and credited if it paid';

CREATE VIEW violation.corruption AS
SELECT oid::regclass, msg FROM pg_class, verify_heapam(oid, check_toast => true)
WHERE relnamespace = 'idem'::regnamespace AND relkind = 'r'
UNION ALL
-- This one raises an error if it finds anything.
SELECT indexrelid, NULL FROM (SELECT indexrelid FROM pg_index JOIN pg_class c ON c.oid = indrelid
                              WHERE relnamespace = 'idem'::regnamespace AND indisvalid OFFSET 0) i
WHERE bt_index_parent_check(indexrelid, heapallindexed => true)::text <> '';
COMMENT ON VIEW violation.corruption IS 'amcheck finds the tables and indexes sound';

CREATE VIEW violation.unexpected_error AS
SELECT function, coalesce(sqlstate, outcome) AS error, count(*) FROM history
WHERE outcome = 'invalid'
   OR sqlstate NOT IN ('ID001', '40001', '57014', '57P01')
      AND NOT (sqlstate = 'ID002' AND function IN ('claim', 'claim_after_savepoint'))
      AND NOT (sqlstate = 'ID003' AND function ~ '_(checkpoint|extend|finish|write)$')
      AND NOT (sqlstate = 'ID004' AND function IN ('lease_checkpoint', 'lease_finish'))
      AND NOT (sqlstate = 'ID008' AND function IN ('transfer', 'refund_begin'))
GROUP BY 1, 2;
COMMENT ON VIEW violation.unexpected_error IS 'every error was one that its call may give';

-- Without these, the rules above would hold for want of anything to judge.
CREATE VIEW violation.never_happened AS
SELECT kind, outcome
FROM unnest('{claim,run,once,token,lease,transfer,order,payment}'::text[]) kind,
     unnest('{applied,duplicate}'::text[]) outcome
UNION VALUES ('step', 'applied'), ('lease', 'recovered'), ('expiring', 'admitted'),
             ('lock', 'written'), ('lock', 'lost'), ('refund', 'confirmed')
EXCEPT SELECT kind, outcome FROM history WHERE fate = 'committed';
COMMENT ON VIEW violation.never_happened IS 'every workload ran, and met duplicates';
