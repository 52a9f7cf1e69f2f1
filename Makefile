# SPDX-License-Identifier: GPL-2.0
# A "## " comment on a target is its line in "make help".

VERSION := 0.1.0
O ?= build
KVER ?= 6.12
CORPUS ?= ../shared/traces

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

DEPS := tools/scripts/deps.sh

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all help clean

all: ## build the command and the library (no kernel source needed)
	@$(DEPS) build
	@$(MAKE) tools

include tools/build.mk
include $(sort $(wildcard tools/*/*.mk tools/*/*/*.mk))

clean: ## remove build/ (kernel trees stay in the cache)
	rm -rf $(O)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | \
		sort | awk -F'\t' '{ printf "  make %-12s %s\n", $$1, $$2 }'
