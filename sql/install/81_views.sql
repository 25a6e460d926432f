-- These views are for monitoring, and may be granted to a role that must not act as
-- a holder or read results: none shows a holder, nonce, progress, response or body.

CREATE VIEW idem.open_claims AS
SELECT scope, tenant, key,
       CASE WHEN holder IS NULL THEN 'released'
            WHEN lease_until <= pg_catalog.statement_timestamp() THEN 'lapsed'
            ELSE 'held'
       END AS state,
       attempt, created_at, lease_until, expires_at
FROM idem.keys
WHERE kind = 'k' AND NOT finished AND expires_at > pg_catalog.statement_timestamp();
COMMENT ON VIEW idem.open_claims IS 'claims that are neither finished nor expired';

CREATE VIEW idem.locks AS
SELECT key AS name,
       CASE WHEN lease_until <= pg_catalog.statement_timestamp() THEN 'lapsed'
            ELSE 'held'
       END AS state,
       fence, lease_until
FROM idem.keys
WHERE kind = 'l' AND holder IS NOT NULL AND expires_at > pg_catalog.statement_timestamp();
COMMENT ON VIEW idem.locks IS 'locks that have not been released';

CREATE VIEW idem.stats AS
SELECT scope,
       CASE kind WHEN 'k' THEN 'key' WHEN 'l' THEN 'lock' WHEN 't' THEN 'token' END AS kind,
       pg_catalog.count(*) FILTER (WHERE NOT expired AND NOT finished) AS open,
       pg_catalog.count(*) FILTER (WHERE NOT expired AND finished) AS finished,
       pg_catalog.count(*) FILTER (WHERE expired) AS awaiting_purge,
       pg_catalog.min(expires_at) FILTER (WHERE expired) AS awaiting_since
FROM (SELECT scope, kind, expires_at,
             finished OR (kind = 'l' AND holder IS NULL) AS finished,
             expires_at <= pg_catalog.statement_timestamp() AS expired
      FROM idem.keys) k
GROUP BY scope, k.kind;
COMMENT ON VIEW idem.stats IS 'how many records each scope has: open, finished and awaiting purge';

