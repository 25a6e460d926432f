-- Who can use what: the database's owner, granted roles, and everyone else.
BEGIN;
SELECT no_plan();

CREATE ROLE regress_owner;
CREATE ROLE "regress App; --";
CREATE ROLE regress_member IN ROLE "regress App; --";
CREATE ROLE regress_other;
ALTER DATABASE :"DBNAME" OWNER TO regress_owner;
\set app '"regress App; --"'

-- Default privileges must not share what the install script makes.
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO regress_other, PUBLIC;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO regress_other;
ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO regress_other;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO regress_other;
DROP EXTENSION idempotency;
CREATE EXTENSION idempotency;

CREATE TEMP TABLE functions AS
SELECT oid, proname::text COLLATE "default" AS name FROM pg_proc
WHERE proname LIKE 'idem\_%' AND pronamespace = 'public'::regnamespace;
CREATE FUNCTION pg_temp.callable(role name) RETURNS SETOF text LANGUAGE sql
AS $$ SELECT name FROM functions WHERE has_function_privilege(role, oid, 'EXECUTE') $$;
CREATE FUNCTION pg_temp.relations(role name, privileges text) RETURNS SETOF name LANGUAGE sql
AS $$ SELECT relname FROM pg_class WHERE relnamespace = 'idem'::regnamespace
      AND relkind IN ('r', 'v', 'S') AND has_table_privilege(role, oid, privileges) $$;
\set writes 'INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER, REFERENCES'

-- Others.
SELECT set_eq($$SELECT pg_temp.callable('regress_other')$$, ARRAY['idem_key', 'idem_http_key'],
              'others can call only the key helpers');
SELECT is_empty(format('SELECT pg_temp.relations(%L, %L)', 'regress_other', 'SELECT, ' || :'writes'),
                'others cannot use any table or view');
SELECT schema_privs_are('idem', 'regress_other', '{}');
SET ROLE regress_other;
SELECT throws_ok($$SELECT idem_claim('privileges', 'k')$$, '42501');
SELECT throws_ok($$SELECT idem_grant('regress_other')$$, '42501');

-- The owner, who is not a superuser.
SET ROLE regress_owner;
SELECT set_eq($$SELECT pg_temp.callable('regress_owner')$$, 'SELECT name FROM functions',
              'the owner can call everything');
SELECT lives_ok(format('SELECT count(*) FROM %s', oid::regclass), 'the owner can read ' || relname)
FROM pg_class WHERE relnamespace = 'idem'::regnamespace AND relkind IN ('r', 'v', 'S');
SELECT is_empty(format('SELECT pg_temp.relations(%L, %L)', 'regress_owner', :'writes'),
                'the owner writes only through the functions');
SELECT ok(idem_grant(:'app'), 'the owner can grant');
SELECT ok(idem_grant(:'app'), 'and do so again');
SELECT throws_ok('SELECT idem_grant(NULL)', '22004');
SELECT throws_ok($$SELECT idem_grant('-')$$, '42704');

-- A granted role, and its members.
SELECT set_eq($$SELECT name FROM functions EXCEPT SELECT pg_temp.callable('regress App; --')$$,
              ARRAY['idem_grant', 'idem_revoke', 'idem_forget', 'idem_purge', 'idem_pay_setup',
                    'idem_pay_resolve'],
              'a grant passes on all but the operating functions');
SELECT is_empty(format('SELECT pg_temp.relations(%L, %L)', 'regress App; --', 'SELECT, ' || :'writes'),
                'and no table or view');
SET ROLE regress_member;
SELECT is(idem_finish(ticket, '1'), '1', 'a member can claim and finish')
FROM idem_claim('privileges', 'k');
SELECT is(response, '1', 'and look') FROM idem_get('privileges', 'k');
SELECT throws_ok('TABLE idem.keys', '42501');
SELECT throws_ok($$SELECT idem_forget('privileges', 'k')$$, '42501');

-- A revoke finds a grant whoever made it.
SET ROLE regress_owner;
SELECT ok(idem_forget('privileges', 'k'), 'the owner can forget a key');
RESET ROLE;
SELECT ok(idem_revoke(:'app'), 'a superuser revokes the owner''s grant');
SELECT ok(idem_grant('regress_other'), 'a superuser grants');
SET ROLE regress_owner;
SELECT ok(idem_revoke('regress_other'), 'the owner revokes a superuser''s grant');
RESET ROLE;
SELECT set_eq($$SELECT pg_temp.callable('regress App; --') UNION SELECT pg_temp.callable('regress_other')$$,
              ARRAY['idem_key', 'idem_http_key'], 'nothing is left of either');

-- The owner's rights follow the database.
ALTER DATABASE :"DBNAME" OWNER TO regress_other;
SELECT set_eq($$SELECT pg_temp.callable('regress_owner')$$, ARRAY['idem_key', 'idem_http_key'],
              'a former owner keeps nothing');

SELECT * FROM finish();
ROLLBACK;
