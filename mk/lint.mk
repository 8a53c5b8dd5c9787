# The formatter and the linters. A stamp under $(STAMPS) says that a file passed as it now is.

STAMPS := $(BUILD)/lint
sources = $(sort $(shell find $(wildcard daemons etc inside lib packaging tests tools) -name '$(1)'))
C_SOURCES := $(call sources,*.c)
C_FILES := $(C_SOURCES) $(call sources,*.h)
PYTHON_FILES := $(call sources,*.py)
SHELL_SCRIPTS := $(call sources,*.sh) .ci/run packaging/debian/prerm packaging/debian/postrm
PYTHON_TESTS := tests/commands/% tests/pool/% tests/slow/% %/conftest.py $(call sources,test_*.py)
TYPED_PYTHON_FILES := $(filter-out $(PYTHON_TESTS),$(PYTHON_FILES))

# How many states the analyser explores from one function. docs/development.md has the costs.
ANALYSER_NODES ?= 20000

.PHONY: lint format lint-stamps

lint: ## check the format, and run clang-tidy, flake8, mypy and shellcheck
	@$(INSTALL_PACKAGES) build test format lint
	@$(MAKE) $(IN_PARALLEL) --keep-going lint-stamps

format: ## format all C in place
	@$(INSTALL_PACKAGES) format
	@clang-format -i $(C_FILES)

lint-stamps: $(STAMPS)/flake8 $(STAMPS)/mypy $(STAMPS)/shellcheck \
             $(C_FILES:%=$(STAMPS)/%.format) $(C_SOURCES:%=$(STAMPS)/%.tidy)
	@:

stamp = @mkdir -p $(@D) && touch $@

$(STAMPS)/%.format: % .clang-format
	@clang-format --dry-run --Werror $<
	$(stamp)

# The fuzzers are built with clang, whose warnings differ from gcc's.
$(STAMPS)/lib/%: CLANG_WARNINGS = $(WARNINGS)
$(STAMPS)/tests/fuzz/%: CLANG_WARNINGS = $(WARNINGS)

# clang-tidy counts the warnings that it hides in system headers, unless carets are off.
$(STAMPS)/%.tidy: % .clang-tidy mk/lint.mk
	@echo "  TIDY  $<"
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) -MM -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(LANGUAGE) $(CLANG_WARNINGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES)
	$(stamp)

$(STAMPS)/flake8: $(PYTHON_FILES) .flake8
	@echo "  FLAKE8"
	@$(PYTHON) -m flake8 $(PYTHON_FILES)
	$(stamp)

$(STAMPS)/mypy: $(TYPED_PYTHON_FILES)
	@echo "  MYPY"
	@$(PYTHON) -m mypy --strict --no-error-summary --cache-dir $(STAMPS)/mypy-cache $^
	$(stamp)

$(STAMPS)/shellcheck: $(SHELL_SCRIPTS)
	@echo "  SHELLCHECK"
	@shellcheck $^
	$(stamp)

-include $(wildcard $(C_SOURCES:%=$(STAMPS)/%.tidy.d))
