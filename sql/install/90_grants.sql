CREATE FUNCTION idem_grant(role regrole) RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C SECURITY DEFINER SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION idem_grant IS 'let a role call the functions that applications use';

CREATE FUNCTION idem_revoke(role regrole) RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C SECURITY DEFINER SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION idem_revoke IS 'undo idem_grant';

CREATE VIEW idem.functions AS
SELECT p.oid::regprocedure AS signature,
       CASE WHEN p.proname IN ('idem_key', 'idem_http_key') THEN 'everyone'
            WHEN p.proname IN ('idem_grant', 'idem_revoke', 'idem_forget', 'idem_purge',
                               'idem_pay_setup', 'idem_pay_resolve') THEN 'owner'
            ELSE 'granted'
       END AS audience
FROM pg_catalog.pg_extension e
JOIN pg_catalog.pg_depend d
  ON d.refclassid = 'pg_catalog.pg_extension'::regclass AND d.refobjid = e.oid
 AND d.classid = 'pg_catalog.pg_proc'::regclass AND d.deptype = 'e'
JOIN pg_catalog.pg_proc p ON p.oid = d.objid
WHERE e.extname = 'idempotency';
COMMENT ON VIEW idem.functions IS 'each function, and who it is for: everyone, granted roles or the owner';

-- ALTER DEFAULT PRIVILEGES may have shared our objects as they were made, and the
-- tables hold responses and secrets, so start from the owner's rights alone.
DO $$
DECLARE
    stray record;
    function record;
BEGIN
    FOR stray IN
        SELECT DISTINCT object, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
        FROM (SELECT 'FUNCTION ' || signature, proacl, proowner
              FROM idem.functions JOIN pg_catalog.pg_proc p ON p.oid = signature
              UNION ALL
              SELECT 'TABLE ' || oid::regclass, relacl, relowner
              FROM pg_catalog.pg_class WHERE relnamespace = 'idem'::regnamespace
              UNION ALL
              SELECT 'SCHEMA idem', nspacl, nspowner
              FROM pg_catalog.pg_namespace WHERE nspname = 'idem') o (object, acl, owner),
             pg_catalog.aclexplode(acl)
        WHERE grantee <> owner
    LOOP
        EXECUTE pg_catalog.format('REVOKE ALL ON %s FROM %s', stray.object, stray.role);
    END LOOP;

    FOR function IN SELECT * FROM idem.functions LOOP
        EXECUTE pg_catalog.format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', function.signature);
        EXECUTE pg_catalog.format(
            'GRANT EXECUTE ON FUNCTION %s TO %s', function.signature,
            CASE function.audience WHEN 'everyone' THEN 'PUBLIC' ELSE 'pg_database_owner' END);
    END LOOP;
END $$;

GRANT USAGE ON SCHEMA idem TO pg_database_owner;
GRANT SELECT ON ALL TABLES IN SCHEMA idem TO pg_database_owner;
