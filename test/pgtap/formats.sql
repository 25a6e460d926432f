-- Stored formats. The vectors were computed from docs/formats.md without the
-- extension. A failure here means that users' stored data would stop working.
BEGIN;
SELECT no_plan();

CREATE FUNCTION stored_fingerprint(k text) RETURNS text LANGUAGE sql
AS $$ SELECT encode(fingerprint, 'hex') FROM idem.keys WHERE scope = 'vector' AND key = k $$;

CREATE TABLE vectors (request text, fingerprint text);
INSERT INTO vectors VALUES
    ('null', '263bf990e5f955c6c961b2c00c1fde3a'),
    ('{}', '90a0a4a5cb6f1a83dfd8601de809c038'),
    ('[]', '6d7d591642561e7287a275857c14cb4b'),
    ('0', '385ef9a745f83d53a85290f2ed855509'),
    ('-0.000', '385ef9a745f83d53a85290f2ed855509'),
    ('"1"', 'b9093374d21f4a95c05eb0320e1aaad8'),
    ('-12345.678', '4609e5493ff1e733ae8ad129641dae6e'),
    ('[true,false,1e30,0.00001]', '610b9680c7a48640785dd171ab5bff4c'),
    ('{"é":1,"zz":{"b":[null],"a":"中"},"y":2}', '7ac3d465ba1cb846e830c3a60b592a09');
SELECT ok(bool_and(c.acquired)) FROM vectors, idem_claim('vector', request, request::jsonb) c;
SELECT is(stored_fingerprint(request), fingerprint, 'fingerprint of ' || request) FROM vectors;

CREATE FUNCTION takes_n(n integer) RETURNS integer LANGUAGE sql AS 'SELECT n';
DO $$
BEGIN
    PERFORM idem_claim('vector', 'nothing');
    PERFORM idem_claim('vector', 'body', request_body => '\x00ff');
    PERFORM idem_claim('vector', 'both', '{}', request_body => '');
    PERFORM idem_run('vector', 'args', 'takes_n', '{}', '{"n": 1}');
END $$;
SELECT is(stored_fingerprint('nothing'), NULL, 'no request, no fingerprint');
SELECT is(stored_fingerprint('body'), 'b0ab6ff912efba43ea74e5aed1397f88', 'a body');
SELECT is(stored_fingerprint('both'), 'dd388ee1b52f934c526ba1353701c795', 'a request and a body');
SELECT is(stored_fingerprint('args'), 'ef5ac1f438c31f91ea650b1aadfe67ae', 'a request and args');

SELECT is(idem_key(7), 'b10d8a7e-f3c4-8d8c-af7f-1995339a8a41', 'idem_key of an integer');
SELECT is(idem_key(42, 'é中'), '00127eb3-d151-8e9e-9c14-da3313fc9160', 'of text');
SELECT is(idem_key(99.90, true), '5d4ac0a9-ea37-838d-a0f6-835a42f22664', 'of numeric and boolean');
SELECT is(idem_key(date '2027-01-02', timestamptz '2027-01-02 11:04:05.5+08'),
          '8cf2336b-6a8f-89e9-be8c-cbd1e2c1a9a6', 'of dates and times');
SELECT is(idem_key('{"a": 1.0}'::jsonb), '962710fc-8baa-82fd-a60a-cb026c07ed61', 'of jsonb');
SELECT is(idem_key(ARRAY[1, NULL]), '00fabca5-3321-8636-a56a-82a8f6f5421c', 'of an array');
SELECT is(idem_key(interval '1 day 2 hours', '\x00ff'::bytea),
          '18efdec8-c222-877b-b477-7d5f2eecdae8', 'of other types');

INSERT INTO idem.keys (created_at, holder, attempt, kind, key, scope, tenant, finished, expires_at, ttl_us)
VALUES (now(), x'0102030405060708'::bigint, 1, 'k', 'k1', 'orders', 'é', false, 'infinity', 1),
       (now(), x'0102030405060708'::bigint, 1, 'l', 'job', '', '', false, 'infinity', 1);
SELECT is(idem_finish('016b01020304050607086f726465727300c3a9006b3100572079a0', '1'), '1',
          'a stored ticket finishes its claim');
SELECT ok(idem_release('016c010203040506070800006a6f6200e0d4fe20'), 'a stored ticket releases its lock');

INSERT INTO idem.secrets
VALUES (42, '2000-01-01', '\x000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f');
SELECT is(idem_try_consume_token('form',
    '01000000000000002a007009d32da30000000102030405060708090a0be9dfd27e21ac1d60cad30ffff6167cc7', 'é'),
    'consumed', 'a stored token verifies');
SELECT results_eq($$SELECT scope, tenant, key FROM idem.keys WHERE kind = 't'$$,
    $$VALUES ('form' COLLATE "C", 'é' COLLATE "C", '007009d32da30000000102030405060708090a0b' COLLATE "C")$$,
    'and is spent under its serial');
SELECT is(idem_try_consume_token('form',
    '01000000000000002a00001cae8c13e000000102030405060708090a0ba96ce4150628307a8a85b51eaef4f6b8', 'é'),
    'expired', 'a stored token of 2000 has expired');

SELECT * FROM finish();
ROLLBACK;
