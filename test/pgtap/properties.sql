-- Seeded properties of the fingerprint and of the three parsers.
BEGIN;
SELECT no_plan();
DO $$ BEGIN PERFORM setseed(0.42); END $$;

CREATE FUNCTION pick(n integer) RETURNS integer LANGUAGE sql AS 'SELECT floor(random() * n)::integer';

CREATE FUNCTION random_text(alphabet text, longest integer) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(substr(alphabet, pick(length(alphabet)) + 1, 1), '')
    FROM generate_series(0, pick(longest))
$$;

-- Small alphabets, so that many of the values are equal or nearly so.
CREATE FUNCTION random_json(depth integer) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE pick(CASE WHEN depth = 0 THEN 4 ELSE 9 END)
        WHEN 0 THEN (ARRAY['null', 'true', 'false', '""', '[]', '{}'])[pick(6) + 1]::jsonb
        WHEN 1 THEN to_jsonb(pick(4) - 1)
        WHEN 2 THEN to_jsonb((pick(3) + 1) * 10::numeric ^ (pick(12) - 6))
        WHEN 3 THEN to_jsonb(random_text('01é', 2))
        WHEN 4 THEN jsonb_build_array(random_json(depth - 1))
        WHEN 5 THEN jsonb_build_array(random_json(depth - 1), random_json(depth - 1))
        ELSE (SELECT jsonb_object_agg(random_text('0aé', 2), random_json(depth - 1))
              FROM generate_series(0, pick(3)))
    END;
END $$;

-- The same value with its members shuffled, its numbers respelled and spaces added.
CREATE FUNCTION respelled(v jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN repeat(' ', pick(3)) || CASE jsonb_typeof(v)
        WHEN 'number' THEN (ARRAY[round(v::numeric, 20)::text, (v::numeric * 1000) || 'e-3'])[pick(2) + 1]
        WHEN 'array' THEN (SELECT concat('[', string_agg(respelled(e), ',' ORDER BY n), ']')
                           FROM jsonb_array_elements(v) WITH ORDINALITY a (e, n))
        WHEN 'object' THEN (SELECT concat('{', string_agg(to_jsonb(key)::text || ':' || respelled(value), ',' ORDER BY random()), '}')
                            FROM jsonb_each(v))
        ELSE v::text
    END;
END $$;

-- One character changed, dropped, added or raised to a capital, or the end cut off.
CREATE FUNCTION damaged(s text) RETURNS text LANGUAGE sql AS $$
    SELECT CASE pick(5)
        WHEN 0 THEN overlay(s PLACING c FROM at FOR 1)
        WHEN 1 THEN overlay(s PLACING '' FROM at FOR 1)
        WHEN 2 THEN overlay(s PLACING c FROM at + 1 FOR 0)
        WHEN 3 THEN overlay(s PLACING upper(substr(s, at, 1)) FROM at FOR 1)
        ELSE left(s, at - 1)
    END
    FROM (SELECT pick(length(s)) + 1 AS at, random_text(E'0123456789abcdefg =\n"\\é', 1) AS c OFFSET 0) choice
$$;

CREATE FUNCTION sqlstate_of(function regproc, argument text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT %s($1)', function) USING argument;
    RETURN '00000';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;

CREATE TABLE requests AS SELECT n::text AS key, random_json(3) AS request FROM generate_series(1, 2000) n;
SELECT is(count(idem_finish(c.ticket, '1')), 2000::bigint, 'requests are stored')
FROM requests, idem_claim('property', key, request) c;
SELECT is(count(*) FILTER (WHERE c.outcome = 'replayed'), 2000::bigint, 'equal requests hash alike')
FROM requests, idem_try_claim('property', key, respelled(request)::jsonb) c;
SELECT is(count(DISTINCT fingerprint), count(DISTINCT request), 'different requests do not')
FROM requests r JOIN idem.keys k ON k.key = r.key AND k.scope = 'property';
SELECT is(count(DISTINCT idem_key(request)), count(DISTINCT request), 'likewise in idem_key') FROM requests;

SELECT is(count(DISTINCT idem_key(VARIADIC parts)), count(DISTINCT parts), 'parts never run together')
FROM (SELECT string_to_array(random_text('a:|', 6), '|') AS parts FROM generate_series(1, 3000)) p;

CREATE TABLE tickets AS
SELECT i.*, c.ticket
FROM (SELECT n, random_text(E'a:\\ é中', 80) AS scope, random_text(E'a:é\n', 80) AS tenant,
             n || random_text('k:中', 330) AS key FROM generate_series(1, 300) n) i,
     idem_claim(scope, key, tenant => tenant) c;
SELECT set_eq($$SELECT sqlstate_of('idem_finish', d)
                FROM (SELECT ticket, damaged(ticket) AS d FROM tickets, generate_series(1, 10) OFFSET 0) t
                WHERE d <> ticket$$,
              ARRAY['22023'], 'every damaged ticket is refused as such');
SELECT is(count(idem_finish(ticket, to_jsonb(n))), 300::bigint, 'every ticket finishes') FROM tickets;
SELECT is(count(*), 300::bigint, 'its own record')
FROM tickets, idem_get(scope, key, tenant) g WHERE g.response = to_jsonb(n);

CREATE TABLE tokens AS SELECT scope, tenant, idem_issue_token(scope, tenant => tenant) AS token FROM tickets;
SELECT set_eq($$SELECT idem_try_consume_token(scope, d, tenant)
                FROM (SELECT tokens.*, damaged(token) AS d FROM tokens, generate_series(1, 30) OFFSET 0) t
                WHERE d <> token$$,
              ARRAY['invalid'], 'no other spelling of a token is accepted');
SELECT set_eq('SELECT idem_try_consume_token(scope, token, tenant) FROM tokens', ARRAY['consumed'],
              'every token works');
SELECT set_eq('SELECT idem_try_consume_token(scope, token, tenant) FROM tokens', ARRAY['used'], 'once');

CREATE TABLE headers AS
SELECT key, '"' || regexp_replace(key, '["\\]', '\\\&', 'g') || '"' AS quoted
FROM (SELECT random_text('aZ9-"\ ,;=~', 40) AS key FROM generate_series(1, 1000)) k;
SELECT is(count(*), 1000::bigint, 'a quoted header gives its key back')
FROM headers WHERE idem_http_key(quoted) = key;
SELECT set_eq($$SELECT sqlstate_of('idem_http_key', damaged(quoted)) FROM headers$$,
              ARRAY['00000', '22023'], 'a damaged header is another key or a clear error');

SELECT * FROM finish();
ROLLBACK;
