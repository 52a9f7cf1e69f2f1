# SPDX-License-Identifier: GPL-2.0
.PHONY: lint

lint: ## run the linters on the code, the scripts and the patches [T=pattern]
	@$(DEPS) build test apply kernel vm lint
	@$(MAKE) generated
	@LINT_FLAGS="$$(printf '%s\n' $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(LINT_CPPFLAGS))" \
		$(RUN_TESTS) $(call matching,$(sort $(wildcard tools/tests/lint/*.sh)))
