# The background purge gives way to whatever an administrator does in the middle of it.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

# A pass over this many records takes seconds, nearly all of them naps.
my $backlog = 600_000;

my $node = PostgreSQL::Test::Cluster->new('purge_interrupted');
$node->init;
$node->append_conf('postgresql.conf', "log_min_messages = debug1\nautovacuum = off");
$node->start;

$node->safe_psql('postgres', 'CREATE DATABASE backlog');
$node->safe_psql(
	'backlog', qq{
	CREATE EXTENSION idempotency;
	INSERT INTO idem.keys (created_at, attempt, kind, key, scope, tenant, finished, expires_at)
	SELECT now(), 1, 'k', i, 'old', '', true, now() FROM generate_series(1000001, 1000000 + $backlog) i});

my $workers = "FROM pg_stat_activity WHERE backend_type = 'idempotency purge'";
my $offset;

sub no_worker_left
{
	return $node->poll_query_until('postgres', "SELECT count(*) = 0 $workers");
}

# Runs the statements as soon as a worker has committed a batch.
sub during_purge
{
	my ($database, $statements) = @_;
	no_worker_left();
	$offset = -s $node->logfile;
	$node->safe_psql(
		$database, q{
		SET statement_timeout = '3min';
		SET idempotency.purge_interval = 1;
		DO $$ BEGIN
			WHILE NOT EXISTS (SELECT FROM pg_stat_activity
							  WHERE backend_type = 'idempotency purge' AND wait_event = 'Extension') LOOP
				PERFORM idem_once('live', 'start'), pg_sleep(0.001);
				COMMIT;
			END LOOP;
		END $$;
		} . $statements);
	return;
}

# How many records the last worker removed before it left in good order.
sub removed
{
	my $report = qr/idempotency purge removed (\d+) records/;
	$node->wait_for_log($report, $offset);
	return (slurp_file($node->logfile, $offset) =~ $report)[0];
}

sub gives_way
{
	my ($database, $statements, $name) = @_;
	during_purge($database, $statements);
	my $removed = removed();
	ok($removed < $backlog, "the worker leaves early for $name");
	return $removed;
}

my $elsewhere = "\n\\c postgres\n";

$backlog -= gives_way('backlog', "$elsewhere ALTER DATABASE backlog RENAME TO renamed", 'a rename');
$backlog -= gives_way('renamed', "$elsewhere CREATE DATABASE first TEMPLATE renamed", 'a copy');
$node->safe_psql('postgres', "CREATE DATABASE $_ TEMPLATE renamed") for qw(second third);
is($node->safe_psql('first', "SELECT count(*) FROM idem.keys WHERE scope = 'old'"),
	$backlog, 'the batches before that were committed');

gives_way('first', "$elsewhere DROP DATABASE first", 'DROP DATABASE');

gives_way('second', 'DROP EXTENSION idempotency', 'DROP EXTENSION');

# A user's table takes the place of ours between two batches.
gives_way(
	'third', q{
	BEGIN;
	CREATE TABLE copy (LIKE idem.keys INCLUDING ALL);
	INSERT INTO copy SELECT * FROM idem.keys WHERE scope = 'old' LIMIT 10;
	DROP EXTENSION idempotency;
	CREATE SCHEMA idem;
	ALTER TABLE copy RENAME TO keys;
	ALTER TABLE keys SET SCHEMA idem;
	COMMIT}, 'a look-alike table');
is($node->safe_psql('third', 'SELECT count(*) FROM idem.keys'), 10, 'and does not touch it');

gives_way('renamed', 'ALTER SYSTEM SET idempotency.purge_interval = 0; SELECT pg_reload_conf()',
	'purge_interval = 0');

during_purge('renamed', '');
$node->restart;
unlike(slurp_file($node->logfile, $offset), qr/was not properly shut down/, 'a fast shutdown is clean');

gives_way('renamed', 'TRUNCATE idem.keys', 'TRUNCATE');

unlike(slurp_file($node->logfile), qr/ERROR:|WARNING:|PANIC:/, 'nothing went wrong on the way');

$node->stop;
done_testing();
