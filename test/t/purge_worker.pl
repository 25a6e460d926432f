# The background purge: it needs no set-up, keeps to its schedule, and copes with
# whatever a database's owner or a full server puts in its way.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time usleep);

my $node = PostgreSQL::Test::Cluster->new('purge_worker');
$node->init;
$node->append_conf('postgresql.conf', "log_min_messages = debug1\nlog_statement = none");
$node->start;

sub new_database
{
	my ($name) = @_;
	$node->safe_psql('postgres', "CREATE DATABASE $name");
	$node->safe_psql($name,      'CREATE EXTENSION idempotency');
	return;
}

sub add_expired
{
	my ($database, $count) = @_;
	$node->safe_psql(
		$database, qq{
		SET idempotency.purge_interval = 0;
		SELECT FROM idem_once_many('old', ARRAY(SELECT generate_series(1, $count)::text),
								   ttl => '1 microsecond')});
	return;
}

sub expired
{
	my ($database) = @_;
	return $node->safe_psql($database, 'SELECT coalesce(sum(awaiting_purge), 0) FROM idem.stats');
}

sub use_once
{
	my ($database) = @_;
	return $node->safe_psql($database, "SELECT idem_once('live', gen_random_uuid()::text)");
}

# Uses the database, one short connection at a time, until the condition holds.
sub use_until
{
	my ($database, $condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
	until ($condition->())
	{
		return 0 if time > $deadline;
		use_once($database);
		usleep(20_000);
	}
	return 1;
}

sub use_until_purged
{
	my ($database) = @_;
	return use_until($database, sub { expired($database) == 0 });
}

sub logged_since
{
	my ($offset, $pattern) = @_;
	return scalar(() = slurp_file($node->logfile, $offset) =~ /$pattern/g);
}

sub log_end { return -s $node->logfile; }

sub schedule_file
{
	my ($database) = @_;
	return $node->data_dir . '/pg_stat_tmp/idempotency_purge.'
	  . $node->safe_psql($database, 'SELECT oid FROM pg_database WHERE datname = current_database()');
}

# Stands in for the passing of time: the last purge now began in the year 2000.
sub make_overdue
{
	my ($database) = @_;
	my $file = schedule_file($database);
	unlink $file;
	append_to_file($file, "\0" x 16);
	return;
}

sub workers_gone
{
	return $node->poll_query_until('postgres',
		"SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'idempotency purge'");
}

my $started = qr/\bregistering background worker "idempotency purge"/;
my $finished = qr/idempotency purge removed \d+ records/;

# Default settings throughout.
new_database('plain');
add_expired('plain', 1000);
use_once('plain') for 1 .. 3;
is(logged_since(0, $started), 0, 'a new database starts no worker');

make_overdue('plain');
$node->safe_psql('plain', "BEGIN; SELECT idem_once('live', 'undone'); ROLLBACK");
$node->wait_for_log($finished, 0);
is(expired('plain'), 0, 'with no set-up, one call that rolls back is enough to start a purge');
is($node->safe_psql('plain', 'SELECT count(*) FROM idem.keys'), 3, 'live records stay');
ok(workers_gone(), 'the worker exits');
ok( $node->poll_query_until(
		'plain', "SELECT n_tup_del = 1000 FROM pg_stat_user_tables WHERE relname = 'keys'"),
	'its deletions reach the statistics');

# Many connections find a purge due at the same moment.
my $offset = log_end();
my $script = $node->basedir . '/once.sql';
append_to_file($script, "SELECT idem_once('live', gen_random_uuid()::text);\n");
$node->safe_psql('postgres', "ALTER DATABASE plain SET idempotency.purge_interval = '1h'");
make_overdue('plain');
$node->command_ok([ qw(pgbench -n -C -c 8 -t 15 -f), $script, 'plain' ], '120 connections');
$node->wait_for_log($finished, $offset);
is(logged_since($offset, $started), 1, 'they start one worker between them');

$offset = log_end();
make_overdue('plain');
add_expired('plain', 10);
$node->safe_psql('plain', "SELECT idem_get('live', 'a')");
is(logged_since($offset, $started), 0, 'neither a read nor a write with purge_interval = 0 starts one');

$node->safe_psql('postgres', 'ALTER DATABASE plain RESET ALL');
$node->append_conf('postgresql.conf', "idempotency.purge_interval = '50ms'\nautovacuum_naptime = 1");
$node->restart;

truncate schedule_file('plain'), 3;
ok(use_until_purged('plain'), 'a damaged schedule file is replaced');

# One connection, one statement, many transactions: a queue consumer's loop.
add_expired('plain', 2000);
$node->safe_psql(
	'plain', q{
	SET statement_timeout = '3min';
	DO $$ DECLARE round integer; BEGIN
		FOR round IN 1 .. 3 LOOP
			PERFORM idem_once('old', 'round ' || round, ttl => '1 microsecond');
			COMMIT;
			WHILE EXISTS (SELECT FROM idem.keys WHERE scope = 'old') LOOP
				PERFORM idem_once('live', 'again'), pg_sleep(0.01);
				COMMIT;
			END LOOP;
		END LOOP;
	END $$});
is(expired('plain'), 0, 'a long-lived procedure is purged again and again');
ok( $node->poll_query_until(
		'plain', "SELECT autovacuum_count > 0 FROM pg_stat_user_tables WHERE relname = 'keys'"),
	'autovacuum follows');

# Several databases.
for my $database (qw(first second idle))
{
	new_database($database);
	add_expired($database, 100);
}
ok(use_until_purged('first'), 'a database in use is purged');
is(expired('second'), 100, 'that leaves the others alone');
ok(use_until_purged('second'), 'each has a schedule of its own');

my $stale = schedule_file('first');
$node->safe_psql('postgres', 'DROP DATABASE first');
ok(use_until('second', sub { !-e $stale }), 'the schedule of a dropped database is removed');

# Settings that the database's owner controls.
$offset = log_end();
$node->safe_psql(
	'postgres', q{
	CREATE ROLE powerless;
	CREATE ROLE landlord IN ROLE powerless;
	ALTER DATABASE idle OWNER TO landlord;
	SET ROLE landlord;
	ALTER DATABASE idle SET role = powerless;
	ALTER DATABASE idle SET search_path = nowhere;
	ALTER DATABASE idle SET default_transaction_read_only = on;
	ALTER DATABASE idle SET default_transaction_isolation = serializable;
	ALTER DATABASE idle SET statement_timeout = 1;
	ALTER DATABASE idle SET idle_in_transaction_session_timeout = 1;
	SELECT 'ALTER DATABASE idle SET transaction_timeout = 1'
	FROM pg_settings WHERE name = 'transaction_timeout' \gexec
});
{
	my @undo = qw(role=none search_path=public default_transaction_read_only=off
	  statement_timeout=0 idle_in_transaction_session_timeout=0);
	push @undo, 'transaction_timeout=0'
	  if $node->safe_psql('postgres', 'SHOW server_version_num') >= 170_000;
	local $ENV{PGOPTIONS} = join ' ', map { "-c $_" } @undo;
	ok(use_until_purged('idle'), 'no database-level setting stops the purge');
}
workers_gone();
is(logged_since($offset, qr/"idempotency purge" \(PID \d+\) exited with exit code 1/), 0, 'no worker failed');

# No free worker slot.
$node->append_conf('postgresql.conf', "max_worker_processes = 0\nidempotency.purge_interval = '1h'");
$node->restart;
add_expired('second', 100);
make_overdue('second');
$offset = log_end();
my ($status, $stdout, $stderr) = $node->psql('second', "SELECT idem_once('live', 'no slot')");
is("$status $stdout $stderr", '0 t ', 'with no free slot the caller notices nothing');
use_once('second') for 1 .. 3;
is(logged_since($offset, qr/could not start a background worker to purge/), 1, 'it is logged, once');
is($node->safe_psql('second', 'SELECT idem_purge(40)'), 40, 'idem_purge needs no slot');

$node->append_conf('postgresql.conf', "max_worker_processes = 8\nidempotency.purge_interval = '50ms'");
$node->restart;
ok(use_until_purged('second'), 'the purge resumes once there is a slot');

$node->stop;
done_testing();
