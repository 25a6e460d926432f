# Sixteen connections fight over the same keys, a third of their attempts roll back,
# and the table is reindexed and vacuumed all the while.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('claim_storm');
$node->init;
$node->append_conf('postgresql.conf',
	"max_connections = 30\nlog_statement = none\nidempotency.wait = '5min'");
$node->start;
$node->safe_psql('postgres', <<'SQL');
CREATE EXTENSION idempotency;
CREATE TABLE effects (id bigint GENERATED ALWAYS AS IDENTITY, key integer);
CREATE TABLE replies (key integer, response jsonb);

CREATE FUNCTION work(p_key integer) RETURNS jsonb AS $$
DECLARE c record; v_id bigint;
BEGIN
    SELECT * INTO c FROM idem_claim('storm', p_key::text, to_jsonb(p_key));
    IF NOT c.acquired THEN RETURN c.response; END IF;
    INSERT INTO effects (key) VALUES (p_key) RETURNING id INTO v_id;
    RETURN idem_finish(c.ticket, to_jsonb(v_id));
END $$ LANGUAGE plpgsql;
SQL

# Keys come from a window that moves by :stride. With a narrow one, whoever falls
# behind only replays, and so catches up with the fight.
my $storm = <<'PGBENCH';
\if :client_id = 16
    REINDEX TABLE CONCURRENTLY idem.keys;
    VACUUM idem.keys;
\else
    \set step :step + :stride
    \set key :step + random(1, :width)
    BEGIN;
    INSERT INTO replies VALUES (:key, work(:key));
    \if random(1, 3) = 1
        ROLLBACK;
    \else
        COMMIT;
    \endif
\endif
PGBENCH

sub storm
{
	my ($name, $width, $stride) = @_;
	my $script = "claim_storm_$name";

	$node->safe_psql('postgres', 'TRUNCATE effects, replies, idem.keys');
	$node->pgbench("-n -c 17 -j 2 -T 3 -D step=0 -D width=$width -D stride=$stride --random-seed=1",
		0, [qr/processed: [1-9]/], [], "$name storm", { $script => $storm });

	is($node->safe_psql('postgres', <<'SQL'), 't|t|0|0', "$name: one effect and one response per key");
SELECT count(*) = count(DISTINCT key),
       count(*) BETWEEN 1 AND (SELECT count(*) - 1 FROM replies),
       (SELECT count(*) FROM replies r LEFT JOIN effects e USING (key)
        WHERE r.response IS DISTINCT FROM to_jsonb(e.id)),
       (SELECT count(*) FROM idem.keys k FULL JOIN effects e ON k.key = e.key::text
        WHERE k.response IS DISTINCT FROM to_jsonb(e.id))
FROM effects
SQL
	is($node->safe_psql('postgres', <<'SQL'), 't', "$name: the index finds every record");
SELECT bool_and(outcome = 'replayed') FROM effects, idem_try_claim('storm', key::text, to_jsonb(key))
SQL
	return;
}

storm('fixed', 300, 0);
storm('moving', 3, 1);

# With this index, every finish adds index entries.
$node->safe_psql('postgres', 'CREATE INDEX ON idem.keys (expires_at)');
storm('indexed', 3, 1);

done_testing();
