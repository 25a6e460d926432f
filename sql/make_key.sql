-- idem_key and idem_http_key
\pset format unaligned
\pset tuples_only on
CREATE DOMAIN pg_temp.seven AS bigint;
CREATE TYPE pg_temp.digit AS ENUM ('7');

-- a part's type does not count
SELECT count(DISTINCT k) FROM unnest(ARRAY[
    idem_key(7), idem_key(7::bigint), idem_key(7::smallint), idem_key('7'), idem_key(7.00), idem_key(7::float8),
    idem_key('7'::char(3)), idem_key('7'::varchar), idem_key('7'::name), idem_key(7::pg_temp.seven),
    idem_key('7'::pg_temp.digit), idem_key(VARIADIC '{7}'::text[]), idem_key(VARIADIC '{7}'::int[])]) k;
SELECT idem_key(date '2027-01-02') = idem_key('2027-01-02'), idem_key(0.1::float4) = idem_key(0.1),
       idem_key('{"b": 1, "a": 2.0}'::json) = idem_key('{"a":2,"b":1}'::jsonb),
       idem_key('A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid) = idem_key('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11');

-- everything else does
SELECT count(DISTINCT k), count(k::uuid) FROM unnest(ARRAY[
    idem_key('a', 'b'), idem_key('b', 'a'), idem_key('ab'), idem_key('ab', ''), idem_key('', 'ab'),
    idem_key('a:b'), idem_key('A', 'b'), idem_key(ARRAY['a', 'b']), idem_key(ARRAY[['a', 'b']]),
    idem_key('["a", "b"]'::jsonb)]) k;

-- no setting changes a key
CREATE TEMP VIEW awkward AS
SELECT idem_key(timestamptz '2027-07-01 12:00+00', date '2027-01-02', interval '1 year 2 days', 1 / 3::float8,
                '\x00'::bytea, tstzrange('2027-07-01 12:00+00', NULL), ROW(date '2027-01-02', 1 / 3::float8),
                'pg_class'::regclass) AS key;
SELECT key AS before FROM awkward \gset
BEGIN;
SET LOCAL timezone = 'Asia/Shanghai';
SET LOCAL datestyle = 'German';
SET LOCAL intervalstyle = 'iso_8601';
SET LOCAL extra_float_digits = -5;
SET LOCAL bytea_output = 'escape';
SET LOCAL quote_all_identifiers = on;
SELECT key = :'before', current_setting('timezone') FROM awkward;
COMMIT;

SELECT idem_key(1, NULL::int);
SELECT idem_key(VARIADIC NULL::text[]);
SELECT idem_key(VARIADIC '{}'::text[]);

-- headers as clients send them
SELECT '[' || idem_http_key(header) || ']' FROM unnest(ARRAY[
    '8e03978e-40d5', '"8e03978e-40d5"', E' \t"8e03978e-40d5"\r\n', '"8e03978e-40d5";v=1', '"a \"b\" \\ c, d"',
    'order 12,3']) header;
SELECT length(idem_http_key('"' || repeat('\\', 1024) || '"'));
SELECT idem_http_key(NULL);
SELECT idem_http_key('  ');
SELECT idem_http_key('""');
SELECT idem_http_key('"abc');
SELECT idem_http_key('"abc\');
SELECT idem_http_key('abc"');
SELECT idem_http_key('"a"b');
SELECT idem_http_key('"a", "b"');
SELECT idem_http_key('a, b');
SELECT idem_http_key(E'a\nb');
SELECT idem_http_key('clé');
SELECT idem_http_key(repeat('a', 1025));
SELECT idem_http_key(repeat('a', 10000000));
