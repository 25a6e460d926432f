-- idem_once and idem_once_many
\pset format unaligned
\pset tuples_only on

-- one message, two consumers, two tenants
SELECT idem_once('mail', 'm1'), idem_once('mail', 'm1'), idem_once('ledger', 'm1'), idem_once('mail', 'm1', tenant => 't');
SELECT idem_once('a:b', 'c'), idem_once('a', 'b:c');

-- the marker commits or rolls back with the work
BEGIN;
SELECT idem_once('mail', 'm2');
ROLLBACK;
SELECT idem_once('mail', 'm2');

-- same user and SKU within a window: refused inside it, allowed after it
SELECT idem_once('window', idem_key(7, 'A'), '60 s'), idem_once('window', idem_key(7, 'A'), '60 s');
SELECT expires_at - created_at FROM idem_get('window', idem_key(7, 'A'));
BEGIN;
SELECT idem_once('window', idem_key(7, 'B'), '1 microsecond'), idem_once('window', idem_key(7, 'B'));
COMMIT;
SELECT idem_once('window', idem_key(7, 'B')), idem_once('window', idem_key(7, 'B'));

-- false is never said of a claim that is open, or that was for a request
SELECT outcome FROM idem_claim('mail', 'open');
SELECT outcome FROM idem_claim('mail', 'request', '1');
SELECT idem_once('mail', 'open', wait => '0');
SELECT * FROM idem_once_many('mail', '{new, open}', wait => '0');
SELECT idem_once('mail', 'request');

-- input order; a repeated key is new the first time only
SELECT * FROM idem_once_many('mail', '{z, m1, new, z, Z, prefix-12, prefix-1, prefix-12}');
SELECT * FROM idem_once_many('mail', '[5:6]={z, y}');
SELECT count(*) FROM idem_once_many('mail', '{}');

-- a duplicate and an expired key after a long run of new ones
SELECT idem_once('streak', '150'), idem_once('streak', '180', '1 microsecond');
SELECT key FROM idem_once_many('streak', ARRAY(SELECT generate_series(100, 199)::text)) WHERE NOT is_new;
SELECT count(*) FROM idem.keys WHERE scope = 'streak';

-- bad input stores nothing
SELECT * FROM idem_once_many('bad', ARRAY['a', NULL]);
SELECT * FROM idem_once_many('bad', ARRAY['a', 'b', '']);
SELECT * FROM idem_once_many('bad', ARRAY['a', repeat('k', 1025)]);
SELECT * FROM idem_once_many('bad', '{{a}, {b}}');
SELECT * FROM idem_once_many('bad', NULL);
SELECT * FROM idem_once_many('bad', array_fill('a'::text, '{1000001}'));
SELECT idem_once('bad', NULL);
SELECT idem_once('bad', '');
SELECT count(*) FROM idem.keys WHERE scope = 'bad';

BEGIN READ ONLY;
SELECT idem_once('mail', 'm1');
ROLLBACK;
