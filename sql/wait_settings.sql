-- A bounded wait leaves the session's lock_timeout as it was, whatever a trigger does.
\pset format unaligned
\pset tuples_only on
CREATE TEMP TABLE purse (id int PRIMARY KEY, coins int);
INSERT INTO purse VALUES (1, 0);
CREATE FUNCTION pg_temp.meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL lock_timeout = '9s';
    IF NEW.coins = 2 THEN RAISE 'refused'; END IF;
    IF NEW.coins = 3 THEN PERFORM pg_sleep(0.02); END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER meddle BEFORE UPDATE ON purse FOR EACH ROW EXECUTE FUNCTION pg_temp.meddle();
SET lock_timeout = '7s';
SELECT * FROM idem_adjust('wait_settings', 'a', 'purse', 'coins', 1, 1);
SHOW lock_timeout;
\set VERBOSITY sqlstate
SELECT * FROM idem_adjust('wait_settings', 'b', 'purse', 'coins', 1, 1);
SHOW lock_timeout;

-- Slow work is not a wait.
SELECT * FROM idem_adjust('wait_settings', 'c', 'purse', 'coins', 1, 2, wait => '0');
SHOW lock_timeout;
