# Line coverage of lib/ and daemons/. tests/coverage/counters.c says how the counts are kept.

LEAST_COVERAGE ?= 85
# Arguments for pytest, in place of the whole suite.
COVERAGE_TESTS ?=

COUNTERS := /dev/shm/kuntur-coverage-$(firstword $(shell echo $(abspath $(BUILD)) | cksum))
# Without the last flags, gcov would write and zero the counters at each fork and exec.
COUNTING := -O0 -U_FORTIFY_SOURCE --coverage -fprofile-update=atomic \
            $(patsubst %,-fno-builtin-%,fork execl execle execlp execv execve execvp)
SHARING := $(BUILD)/counters.o -Wl,-T,tests/coverage/counters.ld,--wrap=__gcov_exit,--build-id

# Has every program that was built do one stage of the counting, and nothing else.
define count
for program in $(PROGRAMS) $(UNIT_TESTS) $(REPLAYERS); do KUNTUR_COVERAGE=$(1) $$program || exit; done
KUNTUR_COVERAGE=$(1) LD_PRELOAD=$(abspath $(TLS_MODULE)) /bin/true
endef

.PHONY: coverage measure-coverage

coverage: ## run every test, and say which lines of lib/ and daemons/ none reached
	@$(INSTALL_PACKAGES) build test cover
	@packaging/unpack-promtool.sh build/promtool
	@$(MAKE) BUILD=$(BUILD)/coverage measure-coverage

$(BUILD)/counters.o: tests/coverage/counters.c
	@mkdir -p $(@D)
	@$(COMPILE) -DCOUNTERS_FOLDER='"$(COUNTERS)"' -c $< -o $@

measure-coverage: $(BUILD)/counters.o
	@$(MAKE) $(IN_PARALLEL) CFLAGS='$(COUNTING)' LDFLAGS='$(SHARING)' test-programs
	@rm -rf $(COUNTERS) $(BUILD)/failed && mkdir -m 755 $(COUNTERS)
	@find $(BUILD) -name '*.gcda' -delete
	@$(call count,begin)
	@$(if $(COVERAGE_TESTS),KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m pytest -q $(COVERAGE_TESTS), \
	    $(PYTHON) -m tests.run --build $(BUILD) --jobs $(JOBS)) || touch $(BUILD)/failed
	@$(call count,end)
	@rm -r $(COUNTERS)
	@echo "$(BUILD)/lines.txt lists the lines that were missed."
	@gcovr -j $(JOBS) --root . --filter lib/ --filter daemons/ --gcov-ignore-parse-errors \
	    --txt $(BUILD)/lines.txt --print-summary --fail-under-line $(LEAST_COVERAGE) \
	    $(BUILD)/obj/lib $(BUILD)/obj/daemons
	@test ! -e $(BUILD)/failed
