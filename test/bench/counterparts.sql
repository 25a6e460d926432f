-- Hand-written counterparts of the functions for which baseline.sql has none. They do the least that works
-- once: those for payments and refunds keep no history, and a repeat is an error.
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

CREATE FUNCTION base.forget(p_key text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM base.keys WHERE scope = 'orders' AND tenant = '' AND key = p_key;
    RETURN FOUND;
END $$;

CREATE FUNCTION base.insert(p_table regclass, p_data jsonb, p_unique_by name) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    v_columns text := (SELECT string_agg(quote_ident(k), ', ') FROM jsonb_object_keys(p_data) k);
    v_row jsonb;
BEGIN
    EXECUTE format('INSERT INTO %1$s AS t (%2$s) SELECT %2$s FROM jsonb_populate_record(NULL::%1$s, $1)
                    ON CONFLICT (%3$I) DO NOTHING RETURNING to_jsonb(t)', p_table, v_columns, p_unique_by)
    INTO v_row USING p_data;
    IF v_row IS NULL THEN
        EXECUTE format('SELECT to_jsonb(t) FROM %1$s t JOIN jsonb_populate_record(NULL::%1$s, $1) d USING (%2$I)',
                       p_table, p_unique_by)
        INTO STRICT v_row USING p_data;
    END IF;
    RETURN v_row;
END $$;

CREATE FUNCTION base.update(p_table regclass, p_id bigint, p_version bigint, p_changes jsonb)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    v_set text := (SELECT string_agg(format('%1$I = d.%1$I', k), ', ') FROM jsonb_object_keys(p_changes) k);
    v_version bigint;
BEGIN
    EXECUTE format('UPDATE %1$s t SET %2$s, version = t.version + 1 FROM jsonb_populate_record(NULL::%1$s, $3) d
                    WHERE t.id = $1 AND t.version = $2 RETURNING t.version', p_table, v_set)
    INTO STRICT v_version USING p_id, p_version, p_changes;
    RETURN v_version;
END $$;

CREATE FUNCTION base.check_parcel() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'INSERT' AND NEW.status = 'PACKED' OR NEW.status = OLD.status OR (OLD.status, NEW.status) IN (
        ('PACKED', 'SHIPPED'), ('PACKED', 'LOST'), ('SHIPPED', 'DELIVERED'), ('SHIPPED', 'LOST'),
        ('DELIVERED', 'RETURNED')) THEN RETURN NULL; END IF;
    RAISE 'wrong state';
END $$;
CREATE TRIGGER check_parcel AFTER INSERT OR UPDATE ON base.parcels FOR EACH ROW EXECUTE FUNCTION base.check_parcel();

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

CREATE FUNCTION base.pay_get(p_order bigint) RETURNS SETOF base.payments LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT * FROM base.payments WHERE order_id = p_order;
END $$;

CREATE FUNCTION base.pay_resolve(p_ref text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE base.payments SET applied = true WHERE provider_ref = p_ref AND NOT applied;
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

CREATE FUNCTION base.refund_fail(p_id text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE v_refund base.refunds;
BEGIN
    DELETE FROM base.refunds WHERE refund_id = p_id AND NOT done RETURNING * INTO v_refund;
    UPDATE base.payments SET amount = amount + v_refund.amount WHERE provider_ref = v_refund.provider_ref;
    RETURN FOUND;
END $$;
