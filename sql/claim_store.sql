-- The store bypasses the executor, so it must do the executor's duties itself.
-- This test alters the table, and so has a database of its own.
\set shared :DBNAME
CREATE DATABASE regress_claim_store TEMPLATE template0;
\connect regress_claim_store
CREATE EXTENSION idempotency;
SET idempotency.purge_interval = 0;

-- Runs keys 1 to n, and counts the outcomes.
CREATE FUNCTION run(scope text, n integer) RETURNS TABLE (outcome text, count bigint)
LANGUAGE sql AS $$
    SELECT outcome, count(CASE WHEN acquired THEN idem_finish(ticket, to_jsonb(i)) ELSE response END)
    FROM generate_series(1, n) i, idem_claim(scope, i::text)
    GROUP BY 1 ORDER BY 1
$$;

-- A finish is a HOT update. So is a takeover, even of a row that COPY wrote in its own way.
COPY idem.keys (kind, scope, tenant, key, attempt, finished, created_at, expires_at) FROM stdin;
k	restored		k	1	f	2020-01-01	infinity
\.
BEGIN;
SELECT pg_stat_get_xact_tuples_hot_updated('idem.keys'::regclass) AS before \gset
SELECT outcome, idem_finish(ticket, '0') FROM idem_claim('restored', 'k');
SELECT * FROM run('hot', 10);
SELECT pg_stat_get_xact_tuples_hot_updated('idem.keys'::regclass) - :before AS hot_updates;
COMMIT;

-- Indexes made under a live connection are kept up: plain, expression, partial and BRIN.
CREATE INDEX by_expiry ON idem.keys (expires_at);
CREATE INDEX by_response ON idem.keys ((response::integer));
CREATE INDEX still_open ON idem.keys (scope) WHERE NOT finished;
CREATE INDEX by_attempt ON idem.keys USING brin (attempt);
SELECT * FROM run('indexed', 100);
SELECT outcome FROM idem_claim('indexed', 'open', lease => '1 microsecond');
SELECT outcome FROM idem_claim('indexed', 'open');
SET enable_seqscan = off;
CREATE FUNCTION look_up(condition text, OUT index text, OUT count bigint) LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) SELECT * FROM idem.keys WHERE ' || condition INTO plan;
    index := jsonb_path_query_first(plan, '$.**."Index Name"') #>> '{}';
    EXECUTE 'SELECT count(created_at) FROM idem.keys WHERE ' || condition INTO count;
END $$;
SELECT * FROM unnest(ARRAY['expires_at > now()', 'response::integer = 42', 'NOT finished',
                           'attempt = 2']) condition, look_up(condition);
RESET enable_seqscan;
DROP INDEX idem.by_expiry, idem.by_response, idem.still_open, idem.by_attempt;

-- Another unique index is enforced, and is not taken for a twin.
CREATE UNIQUE INDEX one_per_tenant ON idem.keys (tenant) WHERE scope = 'unique';
SELECT outcome FROM idem_claim('unique', 'a');
SELECT outcome FROM idem_claim('unique', 'b');
DROP INDEX idem.one_per_tenant;

-- The table and its index can be rewritten, between a claim and its finish too.
SELECT ticket FROM idem_claim('rewritten', 'a') \gset
VACUUM FULL idem.keys;
REINDEX TABLE CONCURRENTLY idem.keys;
SELECT idem_finish(:'ticket', '1');
BEGIN;
SELECT ticket FROM idem_claim('rewritten', 'b') \gset
CLUSTER idem.keys USING keys_pkey;
SELECT idem_finish(:'ticket', '2');
COMMIT;
SELECT * FROM run('indexed', 110);

-- Or emptied.
BEGIN;
SELECT ticket FROM idem_claim('truncated', 'a') \gset
TRUNCATE idem.keys;
SELECT idem_release(:'ticket');
SELECT * FROM run('indexed', 5);
ROLLBACK;
SELECT * FROM run('indexed', 5);
TRUNCATE idem.keys;
SELECT * FROM run('indexed', 5);

-- The extension can be dropped and made again, in another schema too.
BEGIN;
DROP EXTENSION idempotency;
CREATE SCHEMA "odd schema";
CREATE EXTENSION idempotency SCHEMA "odd schema";
SELECT outcome FROM "odd schema".idem_claim('indexed', '1');
ROLLBACK;
SELECT * FROM run('indexed', 5);
DROP EXTENSION idempotency;
CREATE EXTENSION idempotency;
SELECT * FROM run('indexed', 5);

-- What only the executor could honour is refused.
CREATE TRIGGER audit BEFORE UPDATE ON idem.keys
    FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
SELECT outcome FROM idem_claim('refused', 'k');
DROP TRIGGER audit ON idem.keys;
CREATE FUNCTION claim_after(change text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE change;
    RAISE '%', (SELECT outcome FROM idem_claim('refused', 'k'));
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
SELECT claim_after(change)
FROM unnest(ARRAY['ALTER TABLE idem.keys ENABLE ROW LEVEL SECURITY',
                  'CREATE RULE r AS ON INSERT TO idem.keys DO INSTEAD NOTHING',
                  'ALTER TABLE idem.keys SET UNLOGGED',
                  'ALTER TABLE idem.keys RENAME TO old; CREATE VIEW idem.keys AS TABLE idem.old',
                  'ALTER TABLE idem.keys RENAME TO old',
                  'ALTER TABLE idem.keys ADD CHECK (attempt < 5)',
                  'ALTER TABLE idem.keys ADD EXCLUDE (nonce WITH =)',
                  'ALTER TABLE idem.keys ADD note text',
                  'ALTER TABLE idem.keys DROP body',
                  'ALTER TABLE idem.keys ALTER attempt TYPE bigint',
                  'ALTER TABLE idem.keys DROP CONSTRAINT keys_pkey']) change;
SELECT outcome FROM idem_claim('refused', 'k');

-- Many claims in one transaction take one xid, no multixact, and no lock each.
TRUNCATE idem.keys;
BEGIN;
SELECT * FROM run('many', 500);
SELECT * FROM run('many', 1000);
SELECT count(*) AS locks FROM pg_locks WHERE pid = pg_backend_pid() \gset
SELECT * FROM run('many', 100000);
SELECT count(*) - :locks AS more_locks FROM pg_locks WHERE pid = pg_backend_pid();
SELECT count(*), bool_and(xmin = pg_current_xact_id()::xid) AS one_xid, bool_and(xmax = '0') AS unlocked
FROM idem.keys;
COMMIT;

\connect :shared
DROP DATABASE regress_claim_store;
