-- What a ticket can do, before and after it loses its claim.
\pset null '~'
CREATE TEMP TABLE effects (key text);

-- The SQLSTATE or result of each call, every one rolled back.
CREATE FUNCTION pg_temp.uses_of(ticket text, OUT call text, OUT result text) RETURNS SETOF record
LANGUAGE plpgsql AS $$
BEGIN
    FOREACH call IN ARRAY ARRAY['idem_finish($1, ''1'')', 'idem_extend($1, ''1 hour'') > now()',
                                'idem_checkpoint($1, ''s'')', 'idem_hold($1)', 'idem_release($1)']
    LOOP
        BEGIN
            EXECUTE 'SELECT ' || call INTO result USING ticket;
            RAISE raise_exception;
        EXCEPTION
            WHEN raise_exception THEN NULL;
            WHEN OTHERS THEN result := SQLSTATE;
        END;
        RETURN NEXT;
    END LOOP;
END $$;

-- A live lease keeps others out, and tells them for how long.
SELECT ticket AS first FROM idem_claim('holder', 'job', lease => '1 hour', ttl => '3 days') \gset
SELECT outcome, retry_after BETWEEN 3000 AND 3600 AS about_an_hour FROM idem_try_claim('holder', 'job');

-- A lease that ran out still works, until someone takes over.
SELECT idem_checkpoint(:'first', 'charged', '{"id": "ch_1"}');
SELECT idem_extend(:'first', '1 microsecond') AS lease_end \gset
SELECT lease_until = :'lease_end' AS stored FROM idem_get('holder', 'job');
SELECT * FROM pg_temp.uses_of(:'first');
SELECT * FROM idem_claim('holder', 'job', lease => '1 hour') \gset
SELECT :'acquired' AS acquired, :'outcome' AS outcome, :attempt AS attempt, :'progress' AS progress,
       :'ticket' <> :'first' AS new_ticket;
SELECT * FROM pg_temp.uses_of(:'first');

-- The slow worker's writes roll back.
BEGIN;
INSERT INTO effects VALUES ('job');
SELECT idem_finish(:'first');
\echo :SQLSTATE
COMMIT;

-- Progress takes any JSON, and each step once.
SELECT idem_checkpoint(:'ticket', 'default');
SELECT idem_checkpoint(:'ticket', 'scalar', '"text"');
SELECT idem_checkpoint(:'ticket', 'array', '[1]');
SELECT idem_checkpoint(:'ticket', '"null"', NULL);
SELECT idem_checkpoint(:'ticket', 'charged');
\echo :SQLSTATE
SELECT idem_checkpoint(:'ticket', '"null"');

-- The reply to COMMIT is lost, and the caller repeats its transaction.
BEGIN;
INSERT INTO effects VALUES ('job');
SELECT idem_finish(:'ticket', '"first"');
COMMIT;
BEGIN;
INSERT INTO effects VALUES ('job');
SELECT idem_finish(:'ticket', '"second"');
\echo :SQLSTATE
COMMIT;
SELECT count(*) FROM effects;
SELECT * FROM pg_temp.uses_of(:'ticket');
SELECT * FROM pg_temp.uses_of(:'first');
SELECT outcome, response, attempt FROM idem_claim('holder', 'job');

-- Releasing a first attempt with no progress frees the key for a corrected request.
SELECT ticket FROM idem_claim('holder', 'typo', '"wrong"') \gset
SELECT idem_release(:'ticket'), (SELECT count(*) FROM idem_get('holder', 'typo')) AS records;
SELECT * FROM pg_temp.uses_of(:'ticket');
SELECT outcome, attempt FROM idem_claim('holder', 'typo', '"right"');
SELECT * FROM pg_temp.uses_of(:'ticket');

-- With progress, or on a later attempt, the record stays to be recovered.
SELECT ticket FROM idem_claim('holder', 'retry', lease => '1 hour') \gset
SELECT idem_checkpoint(:'ticket', 'sent'), idem_release(:'ticket');
SELECT state, lease_until <= clock_timestamp() AS lease_over FROM idem_get('holder', 'retry');
SELECT * FROM pg_temp.uses_of(:'ticket');
SELECT outcome, attempt, progress FROM idem_claim('holder', 'retry');
SELECT outcome FROM idem_claim('holder', 'second', lease => '1 microsecond');
SELECT outcome, attempt, idem_release(ticket) FROM idem_claim('holder', 'second');
SELECT outcome, attempt, progress FROM idem_claim('holder', 'second');

-- Taking over without a lease ends takeovers.
SELECT outcome, retry_after FROM idem_try_claim('holder', 'second', lease => '1 microsecond');

-- Everything works within one transaction, on records other than the last one written.
BEGIN;
SELECT ticket AS a FROM idem_claim('holder', 'one') \gset
SELECT ticket AS b FROM idem_claim('holder', 'one', tenant => 'b') \gset
SELECT idem_hold(:'a'), idem_checkpoint(:'a', 'x'), idem_extend(:'a', '1 hour') > now() AS extended,
       idem_release(:'a');
SELECT outcome, progress, idem_finish(ticket, '"a"') FROM idem_claim('holder', 'one');
SELECT idem_release(:'b');
SELECT outcome, idem_finish(ticket, '"b"') FROM idem_claim('holder', 'one', tenant => 'b');
COMMIT;
SELECT tenant, attempt, response FROM idem.keys WHERE scope = 'holder' AND key = 'one' ORDER BY 1;

-- Toasted progress outlives a takeover, and a toasted response can be stored again.
SELECT jsonb_agg(md5(i::text)) AS big FROM generate_series(1, 2000) i \gset
SELECT idem_checkpoint(ticket, 'big', :'big') IS NOT NULL AS stored
FROM idem_claim('holder', 'toast', lease => '1 microsecond');
SELECT outcome, idem_finish(ticket, progress -> 'big') = :'big' AS intact FROM idem_claim('holder', 'toast');
SELECT idem_finish(ticket, (SELECT response FROM idem_get('holder', 'toast'))) IS NOT NULL AS stored
FROM idem_claim('holder', 'copy');
SELECT idem_forget('holder', 'toast');
VACUUM idem.keys;
SELECT response = :'big' AS intact FROM idem_claim('holder', 'copy');

-- A ticket needs nothing from the connection that made it.
SELECT ticket FROM idem_claim('holder', 'moved') \gset
\connect
SELECT idem_finish(:'ticket', '"elsewhere"');

DELETE FROM idem.keys WHERE scope = 'holder';
