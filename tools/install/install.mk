# SPDX-License-Identifier: GPL-2.0
# Installing, and Debian packages.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

INSTALL_SH = $(foreach v,O VERSION SONAME LIB_PKGS DESTDIR PREFIX BINDIR LIBDIR \
	INCLUDEDIR DATADIR,$(v)='$($(v))') tools/install/install.sh

.PHONY: install uninstall deb test-package

install: all ## install the command, library and manual [PREFIX=/usr/local] [DESTDIR=]
	@$(INSTALL_SH) install

uninstall: ## remove what install put there [PREFIX=/usr/local] [DESTDIR=]
	@$(INSTALL_SH) uninstall

deb: ## build Debian packages of the command and library, in build/deb
	@$(DEPS) build deb
	@tools/install/deb.sh '$(VERSION)' '$(O)/deb'

test-package: test-deps ## test the packages, other compilers and arm64 (slow) [T=pattern]
	@$(DEPS) deb package-tests
	@$(MAKE) test-build
	@$(RUN_TESTS) $(call matching,$(sort $(wildcard tools/tests/package/*.sh)))
