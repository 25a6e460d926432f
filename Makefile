# These goals build a private copy and run it on a throwaway server. They install
# what they need first, so they must not depend on pg_config being there.
THROWAWAY_GOALS = check $(notdir $(wildcard test/suites/*))
QUICK_SUITES = regress pgtap isolation tap docs

ifneq ($(filter $(THROWAWAY_GOALS),$(MAKECMDGOALS)),)

.PHONY: $(THROWAWAY_GOALS)
check:
	@test/run $(QUICK_SUITES)
$(filter-out check,$(THROWAWAY_GOALS)):
	@test/run $@

else

EXTENSION = idempotency
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
EXTENSION_SQL = sql/$(EXTENSION)--$(EXTVERSION).sql

MODULE_big = $(EXTENSION)
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
PG_CPPFLAGS = -Isrc
SHLIB_LINK = -lcrypto
DATA_built = $(EXTENSION_SQL)
DATA = $(wildcard sql/upgrade/*.sql)
EXTRA_CLEAN = dist

REGRESS = $(basename $(notdir $(filter-out sql/$(EXTENSION)--%,$(sort $(wildcard sql/*.sql)))))
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8 --no-locale

# JIT has nothing to gain from inlining these functions.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# The server loads every library into one namespace; keep our internal names out of it.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,--version-script=src/exports.map
endif

$(OBJS): $(wildcard src/*/*.h)

$(EXTENSION_SQL): $(sort $(wildcard sql/install/*.sql))
	cat $^ > $@

.PHONY: dist deb

# The archive for PGXN, which holds the last commit.
dist:
	mkdir -p dist
	sed 's/@VERSION@/$(EXTVERSION)/' src/packaging/META.json.in > dist/META.json
	git archive --prefix=$(EXTENSION)-$(EXTVERSION)/ --add-file=dist/META.json \
		--output=dist/$(EXTENSION)-$(EXTVERSION).zip HEAD

deb: all
	rm -rf dist/deb
	$(MAKE) install DESTDIR='$(CURDIR)/dist/deb/root'
	src/packaging/build-deb $(EXTVERSION) $(MAJORVERSION)

endif
