# shellcheck shell=bash
# A build under AddressSanitizer and UndefinedBehaviorSanitizer, in a stock server.
# shellcheck source=test/lib/stage.sh
. test/lib/stage.sh

clang_runtime() {
	clang -print-file-name="libclang_rt.$1-$(uname -m).$2"
}

# use_sanitized_cluster NAME COMPILER_FLAGS LINKER_FLAGS [SOURCE...]
# Builds with these flags and sources as well. The cluster is left stopped; start it with
# pg_ctl, or with "sanitized postgres". Each finding becomes a file $OUTPUT/NAME/report.PID.
use_sanitized_cluster() {
	local root=$WORK/$1 reports=$OUTPUT/$1 compile=$2 link=$3 bindir
	local wrapped=--wrap=palloc,--wrap=palloc0,--wrap=pnstrdup
	shift 3
	mkdir -p "$root/tree" "$reports"
	cp -r Makefile idempotency.control src sql "$root/tree"
	mkdir "$root/tree/src/testing"
	cp test/sanitize/guarded_palloc.c "$@" "$root/tree/src/testing"
	(
		cd "$root/tree" || exit
		export COPT="-O1 -fno-omit-frame-pointer -fno-wrapv -U_FORTIFY_SOURCE -w $compile"
		COPT+=" -fsanitize=address,undefined -fno-sanitize-recover=all -shared-libasan"
		MAKE_ARGS="CC=clang LDFLAGS_SL=-Wl,$wrapped$link" stage_extension "$REAL_PG_CONFIG" "$root"
	)
	use_staged_cluster "$REAL_PG_CONFIG" "$root"
	export ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:log_path=$reports/report
	export UBSAN_OPTIONS=print_stacktrace=1:log_path=$reports/report

	# The runtime must be loaded first, and only servers should pay for it.
	clang -shared -fPIC -Wl,-z,initfirst test/sanitize/start_first.c -o "$root/start_first.so"
	bindir=$(pg_config --bindir)
	cat >"$bindir/sanitized" <<SCRIPT
#!/bin/sh
LD_PRELOAD=$(clang_runtime asan so):$root/start_first.so exec "\$@"
SCRIPT
	mv "$bindir/pg_ctl" "$bindir/pg_ctl.stock"
	cat >"$bindir/pg_ctl" <<SCRIPT
#!/bin/sh
exec $bindir/sanitized $bindir/pg_ctl.stock "\$@"
SCRIPT
	chmod +x "$bindir/sanitized" "$bindir/pg_ctl"
}

# Prints the findings for NAME, and fails if there are any.
check_no_reports() {
	! find "$OUTPUT/$1" -name 'report.*' -exec head -n 40 {} + | grep ''
}
