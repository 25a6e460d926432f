-- Claiming a key: each outcome, what identifies a record, and what a rollback undoes.
\pset null '~'

-- A claim without its ticket, which is random.
CREATE FUNCTION pg_temp.try(key text, request jsonb = NULL, request_body bytea = NULL)
RETURNS TABLE (acquired boolean, outcome text, has_ticket boolean, response jsonb, body bytea,
               attempt integer, progress jsonb, retry_after integer)
LANGUAGE sql AS $$
    SELECT acquired, outcome, ticket IS NOT NULL, response, body, attempt, progress, retry_after
    FROM idem_try_claim('claim', key, request, request_body => request_body)
$$;

-- New, then in progress, then replayed.
SELECT * FROM pg_temp.try('left open');
SELECT ticket FROM idem_claim('claim', 'a', '{"sku": 1}') \gset
SELECT * FROM pg_temp.try('a', '{"sku": 1}');
SELECT * FROM idem_claim('claim', 'a', '{"sku": 1}', wait => '0');
\echo :SQLSTATE
SELECT * FROM idem_claim('claim', 'a', '{"sku": 1}', wait => '20 ms');
SELECT state, response, attempt, progress, lease_until FROM idem_get('claim', 'a');
SELECT idem_finish(:'ticket', '{"order_id": 7}');
SELECT * FROM idem_claim('claim', 'a', '{"sku": 1}');
SELECT state, response, attempt, progress, lease_until FROM idem_get('claim', 'a');
SELECT count(*) FROM idem_get('claim', 'never claimed');

-- A replay writes and locks nothing.
BEGIN;
SELECT outcome FROM idem_claim('claim', 'a', '{"sku": 1}');
SELECT pg_current_xact_id_if_assigned();
COMMIT;

-- Another request is a mismatch against a finished, open, lapsed or released record.
SELECT outcome FROM idem_claim('claim', 'open', '{"sku": 1}');
SELECT outcome FROM idem_claim('claim', 'lapsed', '{"sku": 1}', lease => '1 microsecond');
SELECT idem_checkpoint(ticket, 'secret'), idem_release(ticket)
FROM idem_claim('claim', 'released', '{"sku": 1}');
SELECT key, t.* FROM unnest('{a,open,lapsed,released}'::text[]) key, pg_temp.try(key, '{"sku": 2}') t;
SELECT * FROM idem_claim('claim', 'a', '{"sku": 2}');
\echo :SQLSTATE

-- What counts as the same request.
SELECT first, second,
       (SELECT idem_finish(ticket) IS NULL FROM idem_claim('claim', 'pair ' || n, first)) AS stored,
       (SELECT outcome FROM pg_temp.try('pair ' || n, second))
FROM (VALUES (1, '{"a": 1, "b": 2}'::jsonb, '{ "b":2,"a":1 }'::jsonb),
             (2, '[1, 100, 0]', '[1.0, 1e2, -0.00]'),
             (3, NULL, NULL),
             (4, '[1, 2]', '[2, 1]'),
             (5, '"1"', '1'),
             (6, '{"a": null}', '{}'),
             (7, NULL, 'null'),
             (8, '{}', NULL),
             (9, '1', '[1]')) pair (n, first, second);
SELECT idem_finish(ticket) FROM idem_claim('claim', 'raw', '1', request_body => 'x');
SELECT request, request_body, outcome
FROM (VALUES ('1'::jsonb, 'x'::bytea), ('1', 'y'), ('1', ''), ('1', NULL), (NULL, 'x'))
         v (request, request_body),
     pg_temp.try('raw', request, request_body);

-- Null and empty results are results, and a body comes back byte for byte.
CREATE TEMP TABLE results (key, response, body) AS
VALUES ('sql null', NULL::jsonb, NULL::bytea),
       ('json null', 'null', ''),
       ('empty', '""', '\x00ff00c328'),
       ('odd order', '{}', '{"b": 1,  "a": 1.0}');
SELECT count(*) FROM results r, idem_claim('claim', key) c, idem_finish(ticket, r.response, r.body);
SELECT key, outcome, c.response, c.body FROM results, idem_claim('claim', key) c;

-- Scope, tenant and key are compared byte for byte, and cannot run together.
SELECT scope, tenant, key, outcome
FROM (VALUES ('claim:b', '', 'c'), ('claim', '', 'b:c'), ('claim', 'b', 'c'), ('claim', 'c', 'b'),
             ('claim', '', 'bc'), ('claim', '', 'BC'), ('claim', '', 'bc '),
             ('claim', '', U&'\00E9'), ('claim', '', U&'e\0301'),
             ('claim', '''; --', '"%_\'), ('claim', 'b', 'c')) v (scope, tenant, key),
     idem_try_claim(scope, key, tenant => tenant) \g (format=unaligned)

-- The transaction's own claim is in progress at once, and replays once finished.
BEGIN;
SELECT ticket FROM idem_claim('claim', 'own', lease => '1 microsecond') \gset
SELECT outcome FROM pg_temp.try('own');
SAVEPOINT s;
SELECT outcome FROM idem_claim('claim', 'own', wait => '1 hour');
ROLLBACK TO s;
SELECT idem_finish(:'ticket', '1');
SELECT outcome, response FROM idem_claim('claim', 'own');

-- A rollback undoes a finish, and a claim.
ROLLBACK TO s;
SELECT state FROM idem_get('claim', 'own');
SELECT outcome FROM idem_claim('claim', 'after the savepoint');
ROLLBACK TO s;
SELECT outcome FROM idem_claim('claim', 'after the savepoint');
SELECT idem_finish(:'ticket', '2');
ROLLBACK;
SELECT count(*) FROM idem_get('claim', 'own');
SELECT idem_finish(:'ticket', '3');

-- Expanding the result calls the function once.
SELECT acquired, outcome, attempt FROM (SELECT (idem_try_claim('claim', 'expanded')).*) c;

-- A statement that reads the table does not meet the records that it makes.
SELECT count(*) FROM idem.keys k, idem_claim('claim', k.key || '+') c, idem_finish(c.ticket)
WHERE k.scope = 'claim' AND k.key LIKE 'pair%';

-- The nonce gets a lost reply back, for as long as the claim is held.
\set nonce 00000000-0000-0000-0000-000000000001
\set other 00000000-0000-0000-0000-000000000002
SELECT ticket FROM idem_claim('claim', 'nonce', '1', nonce => :'nonce') \gset
SELECT request, nonce, acquired, outcome, ticket = :'ticket' AS same_ticket, attempt
FROM (VALUES ('1'::jsonb, :'nonce'::uuid), ('1', :'other'), ('1', NULL), ('2', :'nonce'))
         v (request, nonce),
     idem_try_claim('claim', 'nonce', request, nonce => nonce);
SELECT idem_finish(:'ticket', '"done"');
SELECT acquired, outcome, ticket FROM idem_claim('claim', 'nonce', '1', nonce => :'nonce');

-- Forgetting works in any state, and voids the ticket.
SELECT ticket FROM idem_claim('claim', 'forgotten', tenant => 't') \gset
SELECT idem_forget('claim', 'forgotten') AS other_tenant, idem_forget('claim', 'forgotten', 't') AS open,
       idem_forget('claim', 'a') AS finished, idem_forget('claim', 'a') AS again;
SELECT outcome FROM idem_claim('claim', 'a', '{"sku": 2}');
SELECT idem_finish(:'ticket');

DELETE FROM idem.keys WHERE scope IN ('claim', 'claim:b');
