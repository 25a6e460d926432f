-- The application under torture. Each function that clients call takes the number of the
-- operation, a key and one more argument, and returns answers. The outcome "applied" says that
-- this operation made the key's effect, and "duplicate" that an earlier one did.
CREATE EXTENSION idempotency;

CREATE TYPE answer AS (kind text, key bigint, outcome text, response text, ticket text);

-- No constraint, so that only the extension stands between a key and a second effect.
CREATE TABLE effects (kind text, key bigint, op bigint, response text);

CREATE FUNCTION lease() RETURNS interval IMMUTABLE RETURN interval '100 ms';

CREATE FUNCTION told(kind text, key bigint, outcome text, response text = NULL, ticket text = NULL)
RETURNS answer IMMUTABLE RETURN (kind, key, outcome, response, ticket)::answer;

CREATE FUNCTION apply_if(first boolean, kind text, key bigint, op bigint, response text = NULL)
RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    IF NOT first THEN RETURN told(kind, key, 'duplicate', response); END IF;
    INSERT INTO effects VALUES (kind, key, op, response);
    RETURN told(kind, key, 'applied', response);
END $$;

-- Claims that finish in their own transaction. One body in twenty is large enough for toast.

CREATE FUNCTION body_of(op bigint) RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
    IF op % 20 > 0 THEN RETURN int8send(op); END IF;
    RETURN (SELECT string_agg(sha512(int8send(op + n)), '') FROM generate_series(1, 50) n);
END $$;

CREATE FUNCTION serve(op bigint, key bigint, request text, c record) RETURNS answer
LANGUAGE plpgsql AS $$
BEGIN
    IF c.acquired THEN
        c.body := body_of(op);
        c.response := idem_finish(c.ticket, to_jsonb(request || op), c.body);
    ELSIF c.outcome <> 'replayed' THEN
        RETURN told('claim', key, c.outcome);
    END IF;
    RETURN apply_if(c.acquired, 'claim', key, op, concat(c.response #>> '{}', '/', md5(c.body)));
END $$;

CREATE FUNCTION claim(op bigint, key bigint, request text) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM idem_claim('claim', key::text, to_jsonb(request));
    RETURN serve(op, key, request, c);
END $$;

CREATE FUNCTION try_claim(op bigint, key bigint, request text) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM idem_try_claim('claim', key::text, to_jsonb(request));
    RETURN serve(op, key, request, c);
END $$;

CREATE FUNCTION claim_after_savepoint(op bigint, key bigint, request text) RETURNS answer
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM claim(op, key, request);
    RAISE 'undo';
EXCEPTION WHEN raise_exception THEN
    RETURN claim(op, key, request);
END $$;

-- Arguments are fingerprinted, so the handler learns the operation through a setting.
CREATE FUNCTION handler(key bigint) RETURNS text LANGUAGE plpgsql AS $$
DECLARE op text := current_setting('torture.op');
BEGIN
    RETURN (apply_if(true, 'run', key, op::bigint, op)).response;
END $$;

CREATE FUNCTION run(op bigint, key bigint, text) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE
    r record;
    setting text := set_config('torture.op', op::text, true);
BEGIN
    SELECT * INTO r FROM idem_run('run', key::text, 'handler', jsonb_build_object('key', key));
    RETURN told('run', key, CASE WHEN r.replayed THEN 'duplicate' ELSE 'applied' END,
                r.response #>> '{}');
END $$;

-- Messages, which come alone or in overlapping batches.

CREATE FUNCTION once(op bigint, key bigint, text) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    RETURN apply_if(idem_once('once', key::text), 'once', key, op);
END $$;

CREATE FUNCTION once_many(op bigint, bigint, keys text) RETURNS SETOF answer LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT a.* FROM idem_once_many('once', string_to_array(keys, ',')) m,
                                 apply_if(m.is_new, 'once', m.key::bigint, op) a;
END $$;

-- Keys that expire, and so race with purge. The server read its clock between the two times.
CREATE TABLE admissions (key bigint, earliest timestamptz, latest timestamptz);

CREATE FUNCTION once_for_a_while(op bigint, key bigint, text) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE earliest timestamptz := clock_timestamp();
BEGIN
    IF NOT idem_once('expiring', key::text, ttl => 5 * lease()) THEN
        RETURN told('expiring', key, 'too_soon');
    END IF;
    INSERT INTO admissions VALUES (key, earliest, clock_timestamp());
    RETURN told('expiring', key, 'admitted');
END $$;

-- Tokens. Half of them expire while clients are still sending them.
CREATE TABLE forms (id bigint PRIMARY KEY, token text);

CREATE FUNCTION submit_form(op bigint, key bigint, text) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE
    issued text := (SELECT token FROM forms WHERE id = key);
    outcome text;
BEGIN
    IF issued IS NULL THEN
        INSERT INTO forms
        VALUES (key, idem_issue_token('form', CASE key % 2 WHEN 0 THEN lease() ELSE '1 day' END))
        ON CONFLICT DO NOTHING;
        RETURN told('token', key, 'issued');
    END IF;
    outcome := idem_try_consume_token('form', issued);
    IF outcome NOT IN ('consumed', 'used') THEN RETURN told('token', key, outcome); END IF;
    RETURN apply_if(outcome = 'consumed', 'token', key, op);
END $$;

-- Claims that are committed open. Their commit must be durable even where the caller's is not.
CREATE TABLE acquisitions (kind text, key bigint, nonce_or_fence text);

CREATE FUNCTION lease_claim(op bigint, key bigint, nonce text) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SET LOCAL synchronous_commit = off;
    SELECT * INTO c FROM idem_try_claim('lease', key::text, lease => lease(), nonce => nonce::uuid);
    IF c.outcome = 'replayed' THEN RETURN told('lease', key, 'duplicate', c.response::text); END IF;
    IF c.acquired THEN INSERT INTO acquisitions VALUES ('lease', key, nonce); END IF;
    RETURN told('lease', key, c.outcome, c.attempt::text, c.ticket);
END $$;

CREATE FUNCTION lease_checkpoint(op bigint, key bigint, ticket text) RETURNS answer
LANGUAGE plpgsql AS $$
BEGIN
    RETURN apply_if(true, 'step', key, op, idem_checkpoint(ticket, 'step', to_jsonb(op)) ->> 'step');
END $$;

CREATE FUNCTION lease_extend(op bigint, key bigint, ticket text) RETURNS answer
RETURN told('lease', key, 'extended', idem_extend(ticket, lease())::text);

CREATE FUNCTION lease_release(op bigint, key bigint, ticket text) RETURNS answer
RETURN told('lease', key, CASE WHEN idem_release(ticket) THEN 'released' ELSE 'lost' END);

CREATE FUNCTION lease_finish(op bigint, key bigint, ticket text) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    RETURN apply_if(true, 'lease', key, op, idem_finish(ticket, to_jsonb(op))::text);
END $$;

-- Locks. A holder passes "fence ticket". The sequence orders the writes made under a lock.
CREATE TABLE guarded_writes (position bigserial, name bigint, fence bigint);
CREATE TABLE last_holders (name bigint PRIMARY KEY, ticket text, since timestamptz);

CREATE FUNCTION lock_acquire(op bigint, name bigint, text) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE l record;
BEGIN
    SET LOCAL idempotency.ttl = '1s';  -- so that fences must outlive the lock's record
    SET LOCAL synchronous_commit = off;
    SELECT * INTO l FROM idem_try_lock(name::text, lease());
    IF l.acquired THEN
        INSERT INTO acquisitions VALUES ('lock', name, l.fence);
        INSERT INTO last_holders VALUES (name, l.ticket, now()) ON CONFLICT ON CONSTRAINT last_holders_pkey
        DO UPDATE SET ticket = excluded.ticket, since = excluded.since;
    END IF;
    RETURN told('lock', name, CASE WHEN l.acquired THEN 'new' ELSE 'in_progress' END,
                l.fence::text, l.ticket);
END $$;

-- A heartbeat from another connection, which races with the holder's write and release.
CREATE FUNCTION lock_extend(op bigint, key bigint, text) RETURNS answer
RETURN told('lock', key, coalesce((SELECT 'extended' FROM last_holders, idem_extend(ticket, lease())
                                   WHERE name = key AND since > now() - lease()), 'idle'));

CREATE FUNCTION lock_write(op bigint, name bigint, held text) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    PERFORM idem_hold(split_part(held, ' ', 2));
    INSERT INTO guarded_writes VALUES (DEFAULT, name, split_part(held, ' ', 1)::bigint);
    RETURN told('lock', name, 'written');
END $$;

CREATE FUNCTION lock_release(op bigint, name bigint, held text) RETURNS answer
RETURN told('lock', name,
            CASE WHEN idem_release(split_part(held, ' ', 2)) THEN 'released' ELSE 'lost' END);

-- Transfers. The key decides the accounts and the amount, which is often more than there is.
CREATE TABLE accounts (id bigint PRIMARY KEY, opening numeric, balance numeric);
INSERT INTO accounts SELECT n, 200, 200 FROM generate_series(0, 19) n;

CREATE FUNCTION payer(key bigint) RETURNS bigint IMMUTABLE RETURN key % 20;
CREATE FUNCTION payee(key bigint) RETURNS bigint IMMUTABLE RETURN (key + 1 + key % 19) % 20;
CREATE FUNCTION amount(key bigint) RETURNS numeric IMMUTABLE RETURN 1 + key * 37 % 101;

CREATE FUNCTION transfer(op bigint, key bigint, text) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE t record;
BEGIN
    SELECT * INTO t FROM idem_transfer('transfer', key::text, 'accounts', 'balance',
                                       payer(key), payee(key), amount(key));
    RETURN apply_if(t.applied, 'transfer', key, op, t.from_balance || '/' || t.to_balance);
END $$;

-- Payments of 100, and refunds of 50. The provider's reference is the payment_id that it was sent.
CREATE TABLE orders (id bigint PRIMARY KEY, status text DEFAULT 'unpaid', amount numeric DEFAULT 100,
                     paid_by text);
SELECT idem_pay_setup('shop', 'orders', 'unpaid', 'paid', 'refunded');

CREATE FUNCTION open_order(op bigint, key bigint, text) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    RETURN apply_if((idem_insert('orders', jsonb_build_object('id', key), '{id}')).inserted,
                    'order', key, op);
END $$;

CREATE FUNCTION pay_begin(op bigint, key bigint, text) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT told('payment', key, outcome, payment_id)
            FROM idem_pay_begin('shop', key, lease(), wait => '1 ms'));
END $$;

CREATE FUNCTION pay_fail(op bigint, key bigint, payment_id text) RETURNS answer
RETURN told('payment', key,
            CASE WHEN idem_pay_fail('shop', key, payment_id) THEN 'failed' ELSE 'stale' END);

CREATE FUNCTION pay_confirm(op bigint, key bigint, reference text) RETURNS answer
LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM idem_pay_confirm('shop', key, reference, 100,
                                          changes => jsonb_build_object('paid_by', reference));
    IF c.outcome = 'second_payment' THEN RETURN told('payment', key, c.outcome); END IF;
    RETURN apply_if(c.applied, 'payment', key, op);
END $$;

CREATE FUNCTION refund_begin(op bigint, key bigint, request text) RETURNS answer
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT told('refund', key, outcome, refund_id)
            FROM orders, idem_refund_begin('shop', paid_by, request, 50, lease(), wait => '1 ms')
            WHERE id = key);
END $$;

CREATE FUNCTION refund_confirm(op bigint, key bigint, refund_id text) RETURNS answer
RETURN told('refund', key,
            CASE WHEN idem_refund_confirm('shop', refund_id) THEN 'confirmed' ELSE 'stale' END);

CREATE FUNCTION refund_fail(op bigint, key bigint, refund_id text) RETURNS answer
RETURN told('refund', key,
            CASE WHEN idem_refund_fail('shop', refund_id) THEN 'failed' ELSE 'stale' END);
