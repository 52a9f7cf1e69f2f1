# SPDX-License-Identifier: GPL-2.0
# The library and the command.

ifneq ($(CROSS_COMPILE),)
CC := $(CROSS_COMPILE)gcc
AR := $(CROSS_COMPILE)ar
endif
PKG_CONFIG ?= $(or $(shell command -v $(CROSS_COMPILE)pkg-config),pkg-config)
CFLAGS ?= -O2 -g
# What runs the compiler on each source file, such as ccache.
LAUNCHER ?=

# Expanded on first use, which is after "make" has installed the packages.
pkg = $(shell $(PKG_CONFIG) $(1) 2>/dev/null)
LIB_PKGS := libdw libelf libtraceevent libzstd
# These have no pkg-config file.
LIB_OTHERS := -lZydis -liberty -pthread -lm
CMD_PKGS := $(LIB_PKGS) libprotobuf-c
PKG_CFLAGS = $(eval PKG_CFLAGS := \
	$(patsubst -I%,-isystem %,$(call pkg,--cflags $(CMD_PKGS))))$(PKG_CFLAGS)
LIB_LIBS = $(call pkg,--libs $(LIB_PKGS)) $(LIB_OTHERS)
# The command loads the other libraries on first use; see lazy-libraries.c.
CMD_LIBS = -Wl,--as-needed $(call pkg,--libs libelf) -liberty -pthread -lm

# For x86, gcc fills and copies a struct of over 80 bytes with "rep", which is slow to start.
TUNING := $(shell $(CC) -Werror -mstringop-strategy=libcall -fsyntax-only -xc /dev/null \
	2>/dev/null && echo -mstringop-strategy=libcall)
# A vector load of fields that were just stored one by one stalls, and our loops do little else.
TUNING += -fno-tree-slp-vectorize

ALL_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DHWCLOCK_VERSION='"$(VERSION)"' -Itools/lib/include -Itools/lib \
	-isystem $(O)/gen $(PKG_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Wstrict-prototypes $(if $(WERROR),-Werror) -pthread -fPIC \
	-fvisibility=hidden $(CFLAGS)

say = $(if $(V),,@printf '  %-6s %s\n' $(1) $@;)
objects = $(patsubst %.c,$(O)/obj/%.o,$(1))

LIB_SRCS := $(sort $(shell find tools/lib -name '*.c'))
CMD_SRCS := $(sort $(shell find tools/perf-hwclock -name '*.c'))
LIB := $(O)/libperf-hwclock.a
SONAME := libperf-hwclock.so.0
SHARED_LIB := $(O)/libperf-hwclock.so.$(VERSION)
LIB_MAP := tools/lib/libperf-hwclock.map
LIB_HEADERS := $(wildcard tools/lib/include/perf-hwclock/*.h) tools/lib/include/perf-hwclock-marks.h
COMMAND := $(O)/perf-hwclock

.PHONY: tools generated
tools: $(COMMAND) $(LIB) $(SHARED_LIB)
	@:

$(O)/obj/%.o: %.c | generated
	@mkdir -p $(@D)
	$(call say,CC)$(LAUNCHER) $(CC) $(ALL_CPPFLAGS) $(TUNING) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# An empty library that depends on all of the command's. dpkg-shlibdeps reads it too.
$(O)/gen/all-libraries.so:
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(LDFLAGS) -shared -o $@ -Wl,--no-as-needed \
		$(call pkg,--libs $(CMD_PKGS)) $(LIB_OTHERS)

# Lines such as: #define LIBDW "libdw.so.1"
$(O)/gen/sonames.h: $(O)/gen/all-libraries.so
	$(call say,GEN)readelf -d $< | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | \
		awk -F. '{ name = toupper($$1); gsub("-", "_", name); print "#define", name, "\"" $$0 "\"" }' >$@

generated: $(O)/gen/sonames.h

$(LIB): $(call objects,$(LIB_SRCS))
	@rm -f $@
	$(call say,AR)$(AR) rcs $@ $^

$(SHARED_LIB): $(call objects,$(LIB_SRCS)) $(LIB_MAP) $(LIB_HEADERS)
	@tools/install/check-map.sh $(LIB_MAP) $(LIB_HEADERS)
	$(call say,LINK)$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) \
		-Wl,-soname,$(SONAME),--version-script,$(LIB_MAP) \
		-Wl,--no-undefined-version,--as-needed $(LIB_LIBS)
	@ln -sf $(@F) $(O)/$(SONAME) && ln -sf $(SONAME) $(O)/libperf-hwclock.so

$(COMMAND): $(call objects,$(CMD_SRCS)) $(LIB)
	$(call say,LINK)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CMD_LIBS)

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
