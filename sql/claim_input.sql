-- Bad input, limits, and sessions in which a claim might go wrong.
\pset null '~'

CREATE FUNCTION pg_temp.refusal(call text, OUT state text, OUT message text)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'SELECT * FROM ' || call;
EXCEPTION WHEN OTHERS THEN
    state := SQLSTATE;
    message := SQLERRM;
END $$;

-- One message of each kind in full.
SELECT * FROM idem_claim('input', NULL);
SELECT * FROM idem_claim('input', '');
SELECT * FROM idem_claim('input', repeat('k', 1025));
SELECT * FROM idem_claim('input', 'k', ttl => '0');
SELECT * FROM idem_claim('input', 'k', wait => '-1 s');
SELECT idem_finish(NULL);
SELECT idem_finish('k');

-- Each function refuses each bad identity alike. Limits are in bytes.
SELECT identity, state, message, count(*) AS functions
FROM unnest(ARRAY[$$NULL, 'k'$$, $$'input', NULL$$, $$'input', 'k', tenant => NULL$$,
                  $$'', 'k'$$, $$'input', ''$$,
                  $$repeat('s', 256), 'k'$$, $$'input', repeat('k', 1025)$$,
                  $$'input', repeat(chr(233), 513)$$,
                  $$'input', 'k', tenant => repeat('t', 256)$$]) WITH ORDINALITY i (identity, n),
     unnest('{idem_claim,idem_try_claim,idem_get,idem_forget}'::text[]) function,
     pg_temp.refusal(format('%s(%s)', function, identity))
GROUP BY n, identity, state, message ORDER BY n;

SELECT ticket FROM idem_claim('input', 'held') \gset
SELECT call, r.*
FROM unnest(ARRAY[$$idem_claim('input', 'k', ttl => '-1 day')$$,
                  $$idem_claim('input', 'k', ttl => '1 day -24 hours')$$,
                  $$idem_try_claim('input', 'k', lease => '0')$$,
                  $$idem_extend(%L, NULL)$$, $$idem_extend(%L, '-1 s')$$,
                  $$idem_checkpoint(%L, NULL)$$, $$idem_checkpoint(%L, '')$$,
                  $$idem_checkpoint(%L, repeat('s', 256))$$,
                  $$idem_release(NULL)$$, $$idem_hold('')$$]) call,
     pg_temp.refusal(format(call, :'ticket')) r;
SELECT key FROM idem.keys WHERE scope = 'input';
\set VERBOSITY sqlstate
SET idempotency.ttl = 0;
SET idempotency.wait = -1;
\set VERBOSITY default

-- An identity that is at every limit and does not compress is stored whole.
SELECT left(noise, 1024) AS key, right(noise, 255) AS scope, substr(noise, 1025, 255) AS tenant
FROM (SELECT string_agg(encode(sha256(int4send(i)), 'base64'), '') FROM generate_series(1, 40) i)
         n (noise) \gset
SELECT ticket AS longest FROM idem_claim(:'scope', :'key', '1', tenant => :'tenant') \gset
SELECT length(idem_finish(:'longest', to_jsonb(repeat(:'key', 9)), :'key') #>> '{}');
SELECT outcome, body = :'key' AS same_body FROM idem_claim(:'scope', :'key', '1', tenant => :'tenant');
SELECT count(*) FROM idem_get(:'scope', left(:'key', 1023), :'tenant');
SELECT idem_forget(:'scope', :'key', :'tenant');

-- A body may have 64 MiB and no more. Anything too large is refused before it is read.
CREATE TEMP TABLE large AS
SELECT convert_to(repeat(repeat('x', 1024), 64 * 1024), 'UTF8') AS at_limit,
       convert_to(repeat(repeat('x', 1024), 64 * 1024) || 'x', 'UTF8') AS bytes,
       to_jsonb(repeat(repeat('x', 1024), 65 * 1024)) AS json;
SELECT call, r.*
FROM unnest(ARRAY[$$idem_claim('input', 'k', json)$$,
                  $$idem_claim('input', 'k', request_body => bytes)$$,
                  $$idem_finish(%L, json)$$, $$idem_finish(%L, body => bytes)$$,
                  $$idem_checkpoint(%L, 's', json)$$]) call,
     pg_temp.refusal('large, ' || format(call, :'ticket')) r;
SELECT idem_finish(:'ticket', body => bytes) FROM large;
SELECT idem_finish(:'ticket', body => at_limit) FROM large;
SELECT outcome, body = at_limit AS same_body FROM large, idem_claim('input', 'held');

-- A request may be 1,000 levels deep.
SELECT outcome FROM idem_claim('input', 'deep', (repeat('[', 1000) || repeat(']', 1000))::jsonb);
SELECT outcome FROM idem_claim('input', 'deeper', (repeat('[', 1001) || repeat(']', 1001))::jsonb);
\echo :SQLSTATE

-- A read-only transaction refuses whatever may write, a replay included.
BEGIN READ ONLY;
SELECT r.*
FROM unnest(ARRAY[$$idem_claim('input', 'held')$$, $$idem_try_claim('input', 'k')$$,
                  $$idem_finish(%L)$$, $$idem_release(%L)$$, $$idem_extend(%L, '1 s')$$,
                  $$idem_checkpoint(%L, 's')$$, $$idem_hold(%L)$$, $$idem_forget('input', 'k')$$,
                  $$idem_grant('pg_monitor')$$, $$idem_revoke('pg_monitor')$$]) call,
     pg_temp.refusal(format(call, :'ticket')) r;
SELECT state FROM idem_get('input', 'held');
COMMIT;

-- Neither the search path nor objects named like ours change a result.
CREATE SCHEMA regress_lookalikes;
CREATE FUNCTION regress_lookalikes.always(text, text) RETURNS boolean RETURN true;
CREATE OPERATOR regress_lookalikes.= (LEFTARG = text, RIGHTARG = text, FUNCTION = regress_lookalikes.always);
CREATE TEMP TABLE keys (LIKE idem.keys);
SET search_path = pg_temp, regress_lookalikes, pg_catalog;
SELECT outcome, public.idem_finish(ticket, '1') FROM public.idem_claim('input', 'path');
SELECT count(*) FROM keys;
SET search_path = '';
SELECT outcome, response FROM public.idem_claim('input', 'path');
RESET search_path;
SET client_min_messages = warning;
DROP SCHEMA regress_lookalikes CASCADE;

-- Parameters need no casts, by position or by name.
PREPARE by_position AS SELECT ticket FROM idem_claim($1, $2, $3, $4, $5, $6, $7, $8, $9);
PREPARE by_name AS SELECT idem_finish(body => $1, response => $2, ticket => $3);
SELECT parameter_types FROM pg_prepared_statements ORDER BY name;

DELETE FROM idem.keys WHERE scope = 'input';
