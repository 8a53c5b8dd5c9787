# The man pages.

MAN_PAGES := $(patsubst docs/man/%.scd,$(BUILD)/man/%,$(wildcard docs/man/*.scd))

.PHONY: man man-pages

man: ## build the man pages into build/man
	@$(INSTALL_PACKAGES) man
	@$(MAKE) --keep-going man-pages

man-pages: $(MAN_PAGES)
	@:

$(MAN_PAGES): $(BUILD)/man/%: docs/man/%.scd
	@echo "  MAN   $<"
	@mkdir -p $(@D)
	@scdoc <$< >$@
