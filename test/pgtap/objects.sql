-- Every object has a comment, and every table is fit for a dump and for replication.
BEGIN;
SELECT plan(5);

CREATE TEMP VIEW extension AS SELECT * FROM pg_extension WHERE extname = 'idempotency';
CREATE TEMP VIEW members AS
SELECT classid, objid, pg_describe_object(classid, objid, 0) AS name
FROM pg_depend JOIN extension e ON refobjid = e.oid
WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
  -- Newer servers list the row types of tables too.
  AND NOT (classid = 'pg_type'::regclass AND objid IN (
      SELECT unnest(ARRAY[oid, typarray]) FROM pg_type WHERE typrelid <> 0));
CREATE TEMP VIEW stored AS
SELECT oid, relname, relkind FROM pg_class
WHERE relnamespace = 'idem'::regnamespace AND relkind IN ('r', 'S');

SELECT ok(EXISTS (SELECT FROM members WHERE name = 'table idem.keys'), 'the members are found');
SELECT is_empty($$SELECT name FROM members WHERE NOT EXISTS (
                      SELECT FROM pg_description WHERE classoid = classid AND objoid = objid AND objsubid = 0)$$,
                'every object has a comment');
SELECT is_empty($$SELECT relname FROM stored s WHERE relkind = 'r' AND NOT EXISTS (
                      SELECT FROM pg_index WHERE indrelid = s.oid AND indisprimary)$$,
                'every table has a primary key');
SELECT set_eq('SELECT unnest(extconfig)::regclass FROM extension', 'SELECT oid::regclass FROM stored',
              'every table and sequence is dumped');
SELECT is_empty($$SELECT conname FROM pg_constraint JOIN stored s ON s.oid = conrelid WHERE contype = 'f'$$,
                'no foreign key gets in the way of a parallel restore');

SELECT * FROM finish();
ROLLBACK;
