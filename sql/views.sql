-- idem.open_claims, idem.locks and idem.stats.
SET idempotency.purge_interval = 0;

SELECT outcome FROM idem_claim('views', 'no lease', tenant => 'alice');
SELECT outcome FROM idem_claim('views', 'leased', lease => '1 hour');
SELECT outcome FROM idem_claim('views', 'lapsed', lease => '1 microsecond');
SELECT outcome FROM idem_claim('views', 'recovered', lease => '1 microsecond');
SELECT outcome FROM idem_claim('views', 'recovered', lease => '1 hour');
SELECT ticket FROM idem_claim('views', 'released') \gset
SELECT idem_checkpoint(:'ticket', 'step'), idem_release(:'ticket');
SELECT outcome FROM idem_claim('views', 'expired', ttl => '1 microsecond');
SELECT idem_once('views', 'finished');
SELECT idem_once('views 2', 'finished and expired', ttl => '1 microsecond');
SELECT idem_consume_token('views', idem_issue_token('views'));

SELECT fence AS held_fence FROM idem_lock('views held', '1 hour') \gset
SELECT acquired FROM idem_lock('views lapsed', '1 microsecond');
SELECT idem_release(ticket) FROM idem_lock('views released', '1 hour');

SELECT scope, tenant, key, state, attempt, lease_until IS NOT NULL AS leased
FROM idem.open_claims WHERE scope LIKE 'views%' OR key LIKE 'views%' ORDER BY key;

SELECT name, state, fence = :held_fence AS has_held_fence
FROM idem.locks WHERE name LIKE 'views%' ORDER BY name;

SELECT scope, kind, open, finished, awaiting_purge, awaiting_since < now() AS overdue
FROM idem.stats WHERE scope LIKE 'views%' ORDER BY scope, kind;

-- Releasing a lock moves it from open to finished.
SELECT ticket FROM idem_lock('views counted', '1 hour') \gset
SELECT open, finished FROM idem.stats WHERE kind = 'lock' \gset
SELECT idem_release(:'ticket');
SELECT open - :open AS open, finished - :finished AS finished FROM idem.stats WHERE kind = 'lock';

-- No view has a column that would let its reader act as a holder or see a result.
SELECT attrelid::regclass AS view, string_agg(attname, ', ' ORDER BY attnum) AS columns
FROM pg_attribute
WHERE attrelid = ANY ('{idem.open_claims, idem.locks, idem.stats}'::regclass[])
GROUP BY attrelid ORDER BY attrelid::regclass::text;

-- A monitoring role needs the views and nothing else.
CREATE ROLE regress_idem_monitor;
GRANT USAGE ON SCHEMA idem TO regress_idem_monitor;
GRANT SELECT ON idem.open_claims, idem.locks, idem.stats TO regress_idem_monitor;
SET ROLE regress_idem_monitor;
SELECT count(*) FROM idem.open_claims WHERE scope = 'views';
SELECT count(*) FROM idem.keys;
RESET ROLE;
DROP OWNED BY regress_idem_monitor;
DROP ROLE regress_idem_monitor;

DELETE FROM idem.keys WHERE scope LIKE 'views%' OR key LIKE 'views%';
