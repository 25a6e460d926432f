-- The application that both sides guard. Each side has its own copy of every table.
CREATE SCHEMA app;
CREATE TABLE app.orders (LIKE base.orders INCLUDING ALL);
CREATE TABLE app.accounts (LIKE base.accounts INCLUDING ALL);
CREATE TABLE app.sales (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, user_id bigint, sku text);
CREATE TABLE base.sales (LIKE app.sales INCLUDING ALL);
CREATE TABLE app.docs (id bigint PRIMARY KEY, title text, version bigint NOT NULL DEFAULT 1);
CREATE TABLE base.docs (LIKE app.docs INCLUDING ALL);
CREATE SEQUENCE app.serial;
SELECT idem_pay_setup('shop', 'app.orders', 'UNPAID', 'PAID');

-- A JSON document of about this many bytes, as compressible as an API's usually is.
CREATE FUNCTION app.document(bytes integer) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object('user_id', 7, 'items', jsonb_agg(jsonb_build_object(
        'sku', md5(random()::text), 'quantity', i % 5 + 1, 'price', round(random()::numeric * 100, 2))))
    FROM generate_series(1, greatest(bytes / 77, 1)) i
$$;

CREATE FUNCTION app.sell(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE v_id bigint;
BEGIN
    INSERT INTO app.sales (user_id, sku)
    VALUES ((request->>'user_id')::bigint, request#>>'{items,0,sku}') RETURNING id INTO v_id;
    RETURN jsonb_build_object('order_id', v_id);
END $$;

CREATE FUNCTION base.sell(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE v_id bigint;
BEGIN
    INSERT INTO base.sales (user_id, sku)
    VALUES ((request->>'user_id')::bigint, request#>>'{items,0,sku}') RETURNING id INTO v_id;
    RETURN jsonb_build_object('order_id', v_id);
END $$;

CREATE FUNCTION base.run(p_key text, p_request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM base.claim('orders', p_key, p_request);
    IF NOT c.acquired THEN RETURN c.response; END IF;
    RETURN base.finish('orders', p_key, c.ticket, base.sell(p_request));
END $$;

CREATE FUNCTION app.quote(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN request#>'{items,0,price}';
END $$;

CREATE FUNCTION base.run_quote(p_key text, p_request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM base.claim('orders', p_key, p_request);
    IF NOT c.acquired THEN RETURN c.response; END IF;
    RETURN base.finish('orders', p_key, c.ticket, app.quote(p_request));
END $$;

-- Claim and finish as a stored procedure would, with the request as its response.
CREATE FUNCTION app.echo(p_key text, p_request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM idem_claim('orders', p_key, p_request);
    IF NOT c.acquired THEN RETURN c.response; END IF;
    RETURN idem_finish(c.ticket, p_request);
END $$;

CREATE FUNCTION base.echo(p_key text, p_request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM base.claim('orders', p_key, p_request);
    IF NOT c.acquired THEN RETURN c.response; END IF;
    RETURN base.finish('orders', p_key, c.ticket, p_request);
END $$;

-- Hand-written counterparts of the functions for which baseline.sql has none.
CREATE FUNCTION base.extend(p_key text, p_ticket bigint, p_lease interval) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE base.keys SET lease_until = clock_timestamp() + p_lease
    WHERE scope = 'orders' AND tenant = '' AND key = p_key AND fence = p_ticket AND NOT finished;
    RETURN FOUND;
END $$;

CREATE FUNCTION base.release(p_key text, p_ticket bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM base.keys
    WHERE scope = 'orders' AND tenant = '' AND key = p_key AND fence = p_ticket AND NOT finished;
    RETURN FOUND;
END $$;

CREATE FUNCTION base.get(p_key text) RETURNS SETOF base.keys LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT * FROM base.keys WHERE scope = 'orders' AND tenant = '' AND key = p_key;
END $$;

CREATE FUNCTION base.insert_doc(p_id bigint, p_title text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE v_row base.docs;
BEGIN
    INSERT INTO base.docs VALUES (p_id, p_title) ON CONFLICT (id) DO NOTHING RETURNING * INTO v_row;
    IF NOT FOUND THEN SELECT * INTO STRICT v_row FROM base.docs WHERE id = p_id; END IF;
    RETURN to_jsonb(v_row);
END $$;

CREATE FUNCTION base.update_doc(p_id bigint, p_version bigint, p_changes jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    UPDATE base.docs SET title = p_changes->>'title', version = version + 1
    WHERE id = p_id AND version = p_version;
    IF NOT FOUND THEN RAISE 'stale version'; END IF;
    RETURN p_version + 1;
END $$;

CREATE FUNCTION base.adjust(p_key text, p_id bigint, p_delta numeric) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    c record := base.claim('adjust', p_key, jsonb_build_array(p_id, p_delta));
    v_balance numeric;
BEGIN
    IF NOT c.acquired THEN RETURN c.response; END IF;
    UPDATE base.accounts SET balance = balance + p_delta
    WHERE id = p_id AND balance + p_delta >= 0 RETURNING balance INTO STRICT v_balance;
    RETURN base.finish('adjust', p_key, c.ticket, to_jsonb(v_balance));
END $$;

CREATE FUNCTION base.checkpoint(p_key text, p_ticket bigint, p_step text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE v_progress jsonb;
BEGIN
    UPDATE base.keys SET response = coalesce(response, '{}') || jsonb_build_object(p_step, true)
    WHERE scope = 'orders' AND tenant = '' AND key = p_key AND fence = p_ticket AND NOT finished
    RETURNING response INTO STRICT v_progress;
    RETURN v_progress;
END $$;

CREATE FUNCTION base.hold(p_key text, p_ticket bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM base.keys
    WHERE scope = 'orders' AND tenant = '' AND key = p_key AND fence = p_ticket AND NOT finished FOR KEY SHARE;
    RETURN FOUND;
END $$;

CREATE FUNCTION base.adjust_many(p_key text, p_ids bigint[], p_deltas numeric[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    c record := base.claim('adjust', p_key, jsonb_build_array(p_ids, p_deltas));
    line record;
    v_balance numeric;
    v_balances numeric[];
BEGIN
    IF NOT c.acquired THEN RETURN c.response; END IF;
    FOR line IN SELECT * FROM unnest(p_ids, p_deltas) l (id, delta) ORDER BY id LOOP
        UPDATE base.accounts SET balance = balance + line.delta
        WHERE id = line.id AND balance + line.delta >= 0 RETURNING balance INTO STRICT v_balance;
        v_balances := v_balances || v_balance;
    END LOOP;
    RETURN base.finish('adjust', p_key, c.ticket, to_jsonb(v_balances));
END $$;

CREATE TABLE base.attempts (order_id bigint PRIMARY KEY, payment_id text UNIQUE, lease_until timestamptz);
CREATE TABLE base.refunds (
    provider_ref text, key text, refund_id text UNIQUE, amount numeric, done boolean, PRIMARY KEY (provider_ref, key));

CREATE FUNCTION base.pay_begin(p_order bigint) RETURNS text LANGUAGE plpgsql AS $$
DECLARE v_id text;
BEGIN
    PERFORM FROM base.orders WHERE id = p_order AND status = 'UNPAID' FOR NO KEY UPDATE;
    IF NOT FOUND THEN RAISE 'not payable'; END IF;
    INSERT INTO base.attempts AS a VALUES (p_order, md5(p_order::text), clock_timestamp() + '1 minute')
    ON CONFLICT (order_id) DO UPDATE SET lease_until = excluded.lease_until WHERE a.lease_until <= clock_timestamp()
    RETURNING payment_id INTO STRICT v_id;
    RETURN v_id;
END $$;

CREATE FUNCTION base.pay_fail(p_order bigint, p_id text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE base.attempts SET payment_id = md5(payment_id), lease_until = '-infinity'
    WHERE order_id = p_order AND payment_id = p_id;
    RETURN FOUND;
END $$;

CREATE FUNCTION base.refund_begin(p_ref text, p_key text, p_amount numeric) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    UPDATE base.payments SET amount = amount - p_amount WHERE provider_ref = p_ref AND amount >= p_amount;
    IF NOT FOUND THEN RAISE 'insufficient'; END IF;
    INSERT INTO base.refunds VALUES (p_ref, p_key, md5(p_ref || p_key), p_amount, false);
    RETURN md5(p_ref || p_key);
END $$;

CREATE FUNCTION base.refund_confirm(p_id text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE base.refunds SET done = true WHERE refund_id = p_id AND NOT done;
    RETURN FOUND;
END $$;
