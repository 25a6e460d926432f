-- submit tokens
\pset format unaligned
\pset tuples_only on

-- issuing writes nothing, and a user may hold several
BEGIN READ ONLY;
SELECT idem_issue_token('order', tenant => 'u1') AS first, idem_issue_token('order', tenant => 'u1') AS second \gset
SELECT pg_current_xact_id_if_assigned() IS NULL, :'first' <> :'second', :'first' ~ '^[0-9a-f]{90}$';
SELECT idem_try_consume_token('order', 'nonsense');
ROLLBACK;

-- the wrong form or user does not burn a token, and neither does a failed submit
SELECT idem_try_consume_token('pay', :'first', 'u1'), idem_try_consume_token('order', :'first', 'u2'),
       idem_try_consume_token('orderu', :'first', '1');
BEGIN;
SELECT idem_consume_token('order', :'first', 'u1');
ROLLBACK;
SELECT idem_consume_token('order', :'first', 'u1');
SELECT idem_consume_token('order', :'first', 'u1');
SELECT idem_try_consume_token('order', :'first', 'u1'), idem_try_consume_token('order', upper(:'first'), 'u1');

-- its record outlasts it
SELECT expires_at > now() + '1 day' FROM idem.keys WHERE kind = 't' AND scope = 'order' AND tenant = 'u1';

-- as the key of idem_run too, a second click replays
CREATE FUNCTION pg_temp.submit(token text, sku text) RETURNS text LANGUAGE sql
AS $$ SELECT sku WHERE idem_consume_token('order', token, 'u1') $$;
SELECT r.* FROM generate_series(1, 2) click,
    idem_run('order', :'second', 'pg_temp.submit', '{"sku": "A"}', jsonb_build_object('token', :'second'),
             wait => click * interval '1 s') r;

SELECT idem_issue_token('order', '1 microsecond') AS stale \gset
SELECT idem_try_consume_token('order', :'stale');
SELECT idem_consume_token('order', :'stale');
\echo :LAST_ERROR_SQLSTATE
SELECT idem_try_consume_token('order', idem_issue_token('order', '1000000 years'));
SELECT idem_try_consume_token('order', token) FROM unnest(ARRAY[NULL, '', 'x', repeat('0', 90), repeat('0', 10000000)]) token;
SELECT idem_consume_token('order', NULL);
SELECT idem_issue_token('order', '0');
SELECT idem_issue_token('order', NULL);
SELECT idem_issue_token('');

-- a new secret signs at once; the old one verifies until it is deleted
BEGIN;
SELECT idem_issue_token('rotate') AS old1, idem_issue_token('rotate') AS old2 \gset
INSERT INTO idem.secrets DEFAULT VALUES;
SELECT idem_issue_token('rotate') AS new \gset
SELECT idem_try_consume_token('rotate', :'old1');
DELETE FROM idem.secrets WHERE created_at < (SELECT max(created_at) FROM idem.secrets);
SELECT idem_try_consume_token('rotate', :'old2'), idem_try_consume_token('rotate', :'new');
DELETE FROM idem.secrets;
SELECT idem_issue_token('rotate');
ROLLBACK;
