-- The columns that a finish leaves alone come first, since WAL omits an update's
-- unchanged prefix. Those that are mostly null come last, since a stored row ends at
-- its last value. The library checks this layout when it opens the table.
CREATE TABLE idem.keys (
    created_at  timestamptz NOT NULL,
    holder      bigint,
    attempt     integer NOT NULL,
    kind        "char" NOT NULL,
    key         text COLLATE "C" NOT NULL,
    scope       text COLLATE "C" NOT NULL,
    tenant      text COLLATE "C" NOT NULL,
    fingerprint bytea,
    finished    boolean NOT NULL,
    expires_at  timestamptz NOT NULL,
    response    jsonb,
    lease_until timestamptz,
    ttl_us      bigint,
    fence       bigint,
    nonce       uuid,
    progress    jsonb,
    body        bytea
);

-- Spare room lets a finish stay on its page. The fillfactor must be above 90, where
-- pruning begins, or inserts leave each page while it is still half dead claims.
--
-- Every row is deleted in the end, so vacuum sooner than by default. Never truncate,
-- which locks out every claim to give back space that will be needed again.
ALTER TABLE idem.keys SET (
    fillfactor = 95,
    autovacuum_vacuum_scale_factor = 0.05,
    autovacuum_vacuum_threshold = 1000,
    vacuum_truncate = false,
    toast.autovacuum_vacuum_scale_factor = 0.05,
    toast.vacuum_truncate = false
);

-- A rival reads these from an uncommitted row, whose toast it could not read.
ALTER TABLE idem.keys
    ALTER key SET STORAGE PLAIN,
    ALTER scope SET STORAGE PLAIN,
    ALTER tenant SET STORAGE PLAIN,
    ALTER fingerprint SET STORAGE PLAIN;

-- The key leads, so that nearly every comparison in the index ends at one column.
ALTER TABLE idem.keys ADD PRIMARY KEY (key, scope, tenant, kind);

-- The default, pglz, would be most of the cost of storing a large response.
DO $$
BEGIN
    IF (SELECT 'lz4' = ANY (enumvals) FROM pg_catalog.pg_settings
        WHERE name = 'default_toast_compression') THEN
        ALTER TABLE idem.keys
            ALTER progress SET COMPRESSION lz4,
            ALTER response SET COMPRESSION lz4,
            ALTER body SET COMPRESSION lz4;
    END IF;
END $$;

SELECT pg_catalog.pg_extension_config_dump('idem.keys', '');

COMMENT ON TABLE idem.keys IS 'one record for each key, lock and spent token';
COMMENT ON COLUMN idem.keys.kind IS 'k for a key, l for a lock, t for a spent token';
COMMENT ON COLUMN idem.keys.holder IS 'the random part of the ticket; null once released';
COMMENT ON COLUMN idem.keys.expires_at IS 'when the record counts as absent; infinity keeps it for good';
COMMENT ON COLUMN idem.keys.ttl_us IS 'the ttl of an open record in microseconds; null if it is expires_at - created_at';

