# A dump by the database's owner, who is no superuser, restores with nothing lost.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Survival qw(create_roles create_shop fill_shop check_shop);
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [qw(--encoding=UTF8 --no-locale)]);
$node->start;
create_roles($node);
create_shop($node);
my $told = fill_shop($node);

is( $node->safe_psql(
		'shop', q{
		SELECT oid::regclass FROM pg_class
		WHERE relnamespace = 'idem'::regnamespace AND relkind IN ('r', 'p', 'S')
		EXCEPT SELECT unnest(extconfig) FROM pg_extension}),
	'',
	'every table and sequence is registered for dumping');

# Neither a flow whose table is gone nor the dumping session's settings may matter.
$node->safe_psql(
	'shop', q{
	CREATE TABLE gone (LIKE orders INCLUDING ALL);
	SELECT idem_pay_setup('gone', 'gone', 'UNPAID', 'PAID');
	DROP TABLE gone;
	ALTER ROLE owner SET timezone = 'Asia/Shanghai';
	ALTER ROLE owner SET datestyle = 'SQL, DMY'});

my $dir = PostgreSQL::Test::Utils::tempdir;

sub dump_ok
{
	my ($file, @options) = @_;
	return $node->command_checks_all(
		[ 'pg_dump', '--no-sync', '-U', 'owner', '-f', "$dir/$file", @options, 'shop' ],
		0, [qr/\A\z/], [qr/\A\z/], "dump: $file");
}

sub recreate_shop
{
	return $node->safe_psql('postgres',
		'DROP DATABASE shop (FORCE); CREATE DATABASE shop OWNER owner');
}

sub restore_ok
{
	my ($file, @options) = @_;
	return $node->command_ok([ 'pg_restore', '--exit-on-error', '-d', 'shop', @options, "$dir/$file" ],
		"restore: $file");
}

dump_ok('plain');
dump_ok('parallel', '-Fd', '-j3');
dump_ok('one_schema', '-Fc', '-n', 'public', '-e', 'idempotency');

recreate_shop();
$node->command_ok([ 'psql', '-X', '-1', '-v', 'ON_ERROR_STOP=1', '-f', "$dir/plain", 'shop' ],
	'restore: plain');
dump_ok('of_a_restore', '-Fc');
check_shop($node, $told, 'after a plain restore');

recreate_shop();
restore_ok('parallel', '-j3');
check_shop($node, $told, 'after a parallel restore');

restore_ok('of_a_restore', '--clean', '--if-exists');
check_shop($node, $told, 'after restoring a restored copy over a used database');

# Such a dump creates the schema public, without its usual privileges.
recreate_shop();
$node->safe_psql('shop', 'DROP SCHEMA public');
restore_ok('one_schema');
$node->safe_psql('shop', 'GRANT USAGE ON SCHEMA public TO PUBLIC');
check_shop($node, $told, 'after restoring one schema and the extension');

done_testing();
