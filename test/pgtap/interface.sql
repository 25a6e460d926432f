-- The functions are exactly those of the contract: names, arguments, defaults and results.
BEGIN;
SELECT no_plan();

CREATE TEMP TABLE contract (signature text, result text);
INSERT INTO contract VALUES
($$idem_claim(scope text, key text, request jsonb = NULL, ttl interval = NULL, lease interval = NULL,
    tenant text = '', request_body bytea = NULL, nonce uuid = NULL, wait interval = NULL)$$,
 'TABLE (acquired boolean, outcome text, ticket text, response jsonb, body bytea, attempt integer,
    progress jsonb, retry_after integer)'),
($$idem_try_claim(scope text, key text, request jsonb = NULL, ttl interval = NULL,
    lease interval = NULL, tenant text = '', request_body bytea = NULL, nonce uuid = NULL)$$,
 'TABLE (acquired boolean, outcome text, ticket text, response jsonb, body bytea, attempt integer,
    progress jsonb, retry_after integer)'),
($$idem_finish(ticket text, response jsonb = NULL, body bytea = NULL)$$, 'jsonb'),
($$idem_release(ticket text)$$, 'boolean'),
($$idem_extend(ticket text, lease interval)$$, 'timestamptz'),
($$idem_checkpoint(ticket text, step text, data jsonb = 'true')$$, 'jsonb'),
($$idem_hold(ticket text)$$, 'boolean'),
($$idem_get(scope text, key text, tenant text = '')$$,
 'TABLE (state text, response jsonb, body bytea, attempt integer, progress jsonb,
    created_at timestamptz, lease_until timestamptz, expires_at timestamptz)'),

($$idem_run(scope text, key text, handler text, request jsonb, args jsonb = NULL,
    ttl interval = NULL, tenant text = '', wait interval = NULL)$$,
 'TABLE (response jsonb, replayed boolean)'),
($$idem_once(scope text, key text, ttl interval = NULL, tenant text = '', wait interval = NULL)$$,
 'boolean'),
($$idem_once_many(scope text, keys text[], ttl interval = NULL, tenant text = '',
    wait interval = NULL)$$,
 'TABLE (ordinal integer, key text, is_new boolean)'),
($$idem_key(VARIADIC parts "any")$$, 'text'),
($$idem_http_key(header text)$$, 'text'),

($$idem_issue_token(scope text, ttl interval = '30 minutes', tenant text = '')$$, 'text'),
($$idem_consume_token(scope text, token text, tenant text = '', wait interval = NULL)$$, 'boolean'),
($$idem_try_consume_token(scope text, token text, tenant text = '')$$, 'text'),

($$idem_lock(name text, lease interval, nonce uuid = NULL, wait interval = NULL)$$,
 'TABLE (acquired boolean, ticket text, fence bigint, retry_after integer)'),
($$idem_try_lock(name text, lease interval, nonce uuid = NULL)$$,
 'TABLE (acquired boolean, ticket text, fence bigint, retry_after integer)'),

($$idem_insert(tbl regclass, data jsonb, unique_by text[])$$,
 'TABLE (inserted boolean, stored jsonb, differs text[])'),
($$idem_transition(tbl regclass, id anycompatible, expected text, target text, changes jsonb = NULL,
    version bigint = NULL, also_from text[] = NULL, id_column name = NULL,
    status_column name = 'status', version_column name = NULL)$$, 'boolean'),
($$idem_try_transition(tbl regclass, id anycompatible, expected text, target text,
    changes jsonb = NULL, version bigint = NULL, also_from text[] = NULL, id_column name = NULL,
    status_column name = 'status', version_column name = NULL)$$,
 'TABLE (applied boolean, outcome text, status text, current_version bigint)'),
($$idem_update(tbl regclass, id anycompatible, version bigint, changes jsonb, id_column name = NULL,
    version_column name = 'version')$$, 'bigint'),
($$idem_machine_define(tbl regclass, edges jsonb, initial text[] = NULL,
    status_column name = 'status')$$, 'boolean'),
($$idem_machine_drop(tbl regclass, status_column name = 'status')$$, 'boolean'),
($$idem_machine_diagram(tbl regclass, status_column name = 'status')$$, 'text'),

($$idem_adjust(scope text, key text, tbl regclass, col name, id anycompatible, delta numeric,
    minimum numeric = 0, ttl interval = NULL, tenant text = '', id_column name = NULL,
    wait interval = NULL)$$,
 'TABLE (applied boolean, balance numeric)'),
($$idem_adjust_many(scope text, key text, tbl regclass, col name, ids anycompatiblearray,
    deltas numeric[], minimum numeric = 0, ttl interval = NULL, tenant text = '',
    id_column name = NULL, wait interval = NULL)$$,
 'TABLE (applied boolean, balances numeric[])'),
($$idem_transfer(scope text, key text, tbl regclass, col name, from_id anycompatible,
    to_id anycompatible, amount numeric, minimum numeric = 0, ttl interval = NULL, tenant text = '',
    id_column name = NULL, wait interval = NULL)$$,
 'TABLE (applied boolean, from_balance numeric, to_balance numeric)'),

($$idem_pay_setup(flow text, tbl regclass, unpaid text, paid text, refunded text = NULL,
    id_column name = NULL, status_column name = 'status', amount_column name = 'amount',
    currency_column name = NULL, version_column name = NULL)$$, 'boolean'),
($$idem_pay_begin(flow text, order_id anycompatible, lease interval = '1 minute',
    wait interval = NULL)$$,
 'TABLE (acquired boolean, outcome text, payment_id text, amount numeric, currency text)'),
($$idem_pay_confirm(flow text, order_id anycompatible, provider_ref text, amount numeric,
    currency text = NULL, changes jsonb = NULL, wait interval = NULL)$$,
 'TABLE (applied boolean, outcome text)'),
($$idem_pay_fail(flow text, order_id anycompatible, payment_id text, reason text = NULL)$$, 'boolean'),
($$idem_pay_get(flow text, order_id text = NULL, payment_id text = NULL)$$,
 'TABLE (order_ref text, payment_ref text, provider_ref text, state text, amount numeric,
    currency text, refundable numeric)'),
($$idem_refund_begin(flow text, provider_ref text, key text, amount numeric,
    lease interval = '1 minute', wait interval = NULL)$$,
 'TABLE (acquired boolean, outcome text, refund_id text, refundable numeric)'),
($$idem_refund_confirm(flow text, refund_id text)$$, 'boolean'),
($$idem_refund_fail(flow text, refund_id text, reason text = NULL)$$, 'boolean'),

($$idem_grant(role regrole)$$, 'boolean'),
($$idem_revoke(role regrole)$$, 'boolean'),
($$idem_forget(scope text, key text, tenant text = '')$$, 'boolean'),
($$idem_pay_resolve(flow text, provider_ref text, note text)$$, 'boolean'),
($$idem_purge(max_rows bigint = NULL)$$, 'bigint');

-- Declaring the contract lets the server spell both sides alike. These are never called.
CREATE SCHEMA contract;
DO $$
DECLARE promised record;
BEGIN
    FOR promised IN TABLE contract LOOP
        EXECUTE format('CREATE FUNCTION contract.%s RETURNS %s LANGUAGE internal AS %L',
                       promised.signature, promised.result, 'void_in');
    END LOOP;
END $$;

CREATE TEMP VIEW described AS
SELECT p.*, format('(%s) -> %s', pg_get_function_arguments(oid), pg_get_function_result(oid)) AS shape
FROM pg_proc p;
CREATE TEMP VIEW promised AS SELECT * FROM described WHERE pronamespace = 'contract'::regnamespace;
CREATE TEMP VIEW installed AS
SELECT * FROM described WHERE oid IN (SELECT signature FROM idem.functions) AND prorettype <> 'trigger'::regtype;

SELECT bag_eq('SELECT proname FROM installed', 'SELECT proname FROM promised',
              'the names of the contract, and no overloads');
SELECT is(i.shape, p.shape, proname) FROM promised p JOIN installed i USING (proname) ORDER BY proname;

SELECT is_empty($$SELECT proname FROM installed WHERE pronamespace <> 'public'::regnamespace$$,
                'all are in the extension''s schema');
SELECT is_empty('SELECT proname FROM installed WHERE proisstrict', 'nothing is STRICT');
SELECT set_eq('SELECT proname FROM installed WHERE proretset AND prorows <> 1 AND proname <> ''idem_pay_get''',
              ARRAY['idem_once_many'], 'single results are declared ROWS 1');
SELECT is_empty($$SELECT proname FROM installed
                  WHERE (provolatile <> 'v' OR proparallel <> 'u') AND proname NOT IN
                        ('idem_key', 'idem_http_key', 'idem_get', 'idem_pay_get', 'idem_machine_diagram')$$,
                'whatever may write is VOLATILE and PARALLEL UNSAFE');
SELECT is_empty($$SELECT proname FROM installed
                  WHERE prosecdef AND proconfig IS DISTINCT FROM '{"search_path=pg_catalog, pg_temp"}'$$,
                'SECURITY DEFINER functions fix their search path');

SELECT has_view('idem', name, 'view ' || name)
FROM unnest('{open_claims,locks,attention,unsettled,stats}'::name[]) name;
SELECT has_table('idem', name, 'table ' || name) FROM unnest('{keys,payments,refunds}'::name[]) name;
SELECT col_is_pk('idem', 'keys', '{key,scope,tenant,kind}'::name[], 'the identity of a record');

SELECT idem_key(1) IS NOT NULL AS library_loaded \gset
SELECT set_eq($$SELECT format('%s %s %s', name, boot_val, unit) FROM pg_settings
                WHERE name LIKE 'idempotency.%'$$,
              ARRAY['idempotency.ttl 604800 s', 'idempotency.wait 3000 ms',
                    'idempotency.purge_interval 60000 ms'], 'the settings and their defaults');

SELECT * FROM finish();
ROLLBACK;
