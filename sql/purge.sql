-- idem_purge. Other tests' records may expire at any time, so ours live in a
-- database of their own.
\set shared :DBNAME
CREATE DATABASE regress_idem_purge;
\c regress_idem_purge
CREATE EXTENSION idempotency;
SET idempotency.purge_interval = 0;

SELECT idem_purge();

-- Expired records of every kind and state go; the others stay.
SELECT idem_once('purge', 'finished, expired', ttl => '1 microsecond');
SELECT idem_once('purge', 'finished, live');
SELECT outcome FROM idem_claim('purge', 'open, expired', ttl => '1 microsecond');
SELECT outcome FROM idem_claim('purge', 'live lease', ttl => '1 microsecond', lease => '1 hour');
SELECT outcome FROM idem_claim('purge', 'lapsed lease', lease => '1 microsecond');
SELECT acquired FROM idem_lock('expired lock', '1 hour');
SELECT idem_consume_token('purge', idem_issue_token('purge'));
UPDATE idem.keys SET expires_at = now() WHERE kind <> 'k';
SELECT acquired FROM idem_lock('live lock', '1 hour');
SELECT idem_once('purge', 'for good', ttl => '1000000 years');
SELECT idem_purge();
SELECT key FROM idem.keys ORDER BY key;
SELECT idem_purge();
TRUNCATE idem.keys;

-- max_rows is exact, and successive calls cover the table between them.
SELECT count(*) FROM idem_once_many('purge', ARRAY(SELECT generate_series(1, 5000)::text),
                                    ttl => '1 microsecond');
SELECT idem_purge(0), idem_purge(1), idem_purge(max_rows => 2999);
SELECT idem_purge(-1);

-- A rollback undoes it.
BEGIN;
SELECT idem_purge(NULL);
ROLLBACK;
SELECT idem_purge(1999), idem_purge(1999), idem_purge(1999);

-- Purged keys are new again, although the index still lists them.
SELECT count(*) FILTER (WHERE is_new)
FROM idem_once_many('purge', ARRAY(SELECT generate_series(1, 5000)::text));
TRUNCATE idem.keys;

-- A transaction's own records never expire under it, from a subtransaction either.
BEGIN;
SELECT ticket FROM idem_claim('purge', 'own', ttl => '1 microsecond') \gset
SAVEPOINT s;
SELECT idem_once('purge', 'own too', ttl => '1 microsecond');
RELEASE s;
SELECT idem_purge();
SELECT idem_finish(:'ticket', '1');
COMMIT;

-- Nor does a record that it has locked go.
BEGIN;
SELECT key FROM idem.keys WHERE key = 'own' FOR KEY SHARE;
SELECT idem_purge();
COMMIT;
SELECT idem_purge();

-- A large response goes with its record.
SELECT length(idem_finish(ticket, to_jsonb(big))::text)
FROM idem_claim('purge', 'large', ttl => '1 microsecond'),
     (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 1000) i) s (big);
SELECT reltoastrelid::regclass AS toast FROM pg_class WHERE oid = 'idem.keys'::regclass \gset
SELECT count(*) > 0 AS toasted FROM :toast;
SELECT idem_purge();
SELECT count(*) > 0 AS toasted FROM :toast;

BEGIN READ ONLY;
SELECT idem_purge();
ROLLBACK;

\c :shared
DROP DATABASE regress_idem_purge;
