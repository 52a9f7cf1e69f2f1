# SPDX-License-Identifier: GPL-2.0
# Not part of "make test": it needs a browser and a download.

.PHONY: test-viewer
test-viewer: test-deps ## open exported traces in the real Perfetto UI [PERFETTO_UI=dir]
	@$(DEPS) viewer
	@$(MAKE) test-build
	@$(RUN_TESTS) tools/tests/viewer/export.sh
	@echo "The viewer's own pictures are in $(O)/viewer"
