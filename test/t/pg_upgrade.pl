# pg_upgrade keeps everything in force. It starts from the PostgreSQL that
# OLD_PG_CONFIG names to test/run, or else from the same version.
use strict;
use warnings;

use File::Basename qw(dirname);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Survival qw(create_roles create_shop fill_shop check_shop);
use Test::More;

# Checksums are the default from 18 on, and the two clusters must agree.
my @initdb = (extra => [qw(--encoding=UTF8 --no-locale --data-checksums)]);

my $old = PostgreSQL::Test::Cluster->new('old', install_path => dirname($ENV{OLD_BINDIR}));
$old->init(@initdb);
$old->start;
create_roles($old);
create_shop($old);
my $told = fill_shop($old);
$old->stop;

my $new = PostgreSQL::Test::Cluster->new('new');
$new->init(@initdb);

# pg_upgrade writes its logs into the current directory.
chdir $new->basedir or die "could not change directory: $!";
command_ok(
	[
		'pg_upgrade',
		'--old-bindir' => $ENV{OLD_BINDIR},
		'--old-datadir' => $old->data_dir,
		'--old-port' => $old->port,
		'--new-datadir' => $new->data_dir,
		'--new-port' => $new->port,
		'--socketdir' => $new->host,
		$new->pg_version >= 15 ? '--no-sync' : ()
	],
	'pg_upgrade from ' . $old->pg_version . ' to ' . $new->pg_version);

$new->start;
$new->command_ok([ 'pg_dump', '--no-sync', '-U', 'owner', '-f', 'shop.sql', 'shop' ],
	'the owner can still dump');
check_shop($new, $told, 'after pg_upgrade');

# Grants must not have become part of the extension, which dumps leave out.
$new->safe_psql('postgres', 'DROP DATABASE shop (FORCE); CREATE DATABASE shop OWNER owner');
$new->command_ok([ 'psql', '-X', '-v', 'ON_ERROR_STOP=1', '-f', 'shop.sql', 'shop' ], 'restore');
check_shop($new, $told, 'after restoring a dump of the upgraded cluster');

done_testing();
