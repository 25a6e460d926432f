-- When a record expires, and that expired means absent.
\pset null '~'
SET idempotency.purge_interval = 0;
SET intervalstyle = postgres;

-- The ttl comes from the argument or the setting, and counts from the lease's end.
SELECT outcome FROM idem_claim('expiry', 'default');
SET idempotency.ttl = '90min';
SELECT outcome FROM idem_claim('expiry', 'setting');
SELECT outcome FROM idem_claim('expiry', 'argument', ttl => '1 month');
SELECT ticket FROM idem_claim('expiry', 'leased', lease => '1 hour') \gset
SELECT key, lease_until - created_at AS lease, expires_at - created_at AS life
FROM unnest('{default,setting,argument,leased}'::text[]) key, idem_get('expiry', key);
RESET idempotency.ttl;

-- Extending moves it, by the claim's own ttl. Finishing never brings it nearer.
SELECT idem_extend(:'ticket', '2 hours') AS lease_end \gset
SELECT expires_at - :'lease_end' AS after_lease FROM idem_get('expiry', 'leased');
SELECT idem_finish(:'ticket');
SELECT expires_at - :'lease_end' AS after_lease, lease_until FROM idem_get('expiry', 'leased');

-- A finish restarts the ttl, by the wall clock.
BEGIN;
SELECT ticket FROM idem_claim('expiry', 'slow', ttl => '1 hour') \gset
SELECT clock_timestamp() AS before_finish \gset
SELECT idem_finish(:'ticket');
SELECT created_at > now() AS wall_clock,
       expires_at - interval '1 hour' BETWEEN :'before_finish' AND clock_timestamp() AS restarted
FROM idem_get('expiry', 'slow');
COMMIT;

-- A day is 86,400 s in every zone. Some of these terms cross a change of daylight saving.
CREATE FUNCTION pg_temp.terms(zone text, OUT all_exact boolean, OUT calendar_differs boolean)
LANGUAGE sql AS $$
    SELECT set_config('timezone', zone, true);
    SELECT count(*) FROM generate_series(1, 361, 30) days,
                         idem_claim('expiry', zone || days, ttl => days * interval '1 day');
    SELECT bool_and(extract(epoch FROM expires_at - created_at) = days * 86400),
           bool_or(expires_at <> created_at + days * interval '1 day')
    FROM generate_series(1, 361, 30) days, idem_get('expiry', zone || days);
$$;
SELECT * FROM unnest('{Asia/Shanghai,Australia/Sydney,America/New_York}'::text[]) zone, pg_temp.terms(zone);

-- A ttl past the end of time keeps the record for good.
SELECT idem_finish(ticket) FROM idem_claim('expiry', 'for good', ttl => '1000000 years');
SELECT expires_at FROM idem_get('expiry', 'for good');

-- A claim does not expire inside its transaction.
BEGIN;
SELECT ticket FROM idem_claim('expiry', 'brief', '"old"', ttl => '1 microsecond') \gset
SELECT outcome FROM idem_try_claim('expiry', 'brief', '"old"');
SELECT idem_checkpoint(:'ticket', 'step'), idem_finish(:'ticket', '"old"', 'old');
SELECT outcome FROM idem_claim('expiry', 'brief', '"old"');
SELECT state FROM idem_get('expiry', 'brief');
COMMIT;

-- Afterwards nothing of it shows, although it has not been purged.
SELECT count(*) FROM idem_get('expiry', 'brief');
SELECT idem_finish(:'ticket');
SELECT outcome, response, body, attempt, progress FROM idem_claim('expiry', 'brief', '"new"');
SELECT state, response, body, attempt, progress FROM idem_get('expiry', 'brief');

-- An open claim expires too, lease or no lease.
SELECT ticket FROM idem_claim('expiry', 'abandoned', ttl => '1 microsecond') \gset
SELECT idem_extend(:'ticket', '1 hour');
SELECT idem_release(:'ticket'), idem_forget('expiry', 'abandoned');
SELECT outcome FROM idem_claim('expiry', 'unleased', ttl => '1 microsecond');
SELECT outcome, attempt FROM idem_claim('expiry', 'unleased');

-- A live lease outlasts a shorter ttl.
SELECT outcome FROM idem_claim('expiry', 'live', ttl => '1 microsecond', lease => '1 hour');
SELECT outcome FROM idem_try_claim('expiry', 'live');

DELETE FROM idem.keys WHERE scope = 'expiry';
