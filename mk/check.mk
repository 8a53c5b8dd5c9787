# The tests, the fuzzers and the benchmark.

FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZERS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/fuzz_%)
REPLAYERS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/replay_%)
SIMULATED_HOSTS := $(BUILD)/tests/hosts

FUZZ ?= $(FUZZ_NAMES)
FUZZ_SECONDS ?= 60
# A trap gives the place of undefined behaviour but not its kind. It needs no library, and so takes a
# third off each short program. UNDEFINED= has it described.
UNDEFINED ?= -fsanitize-undefined-trap-on-error
RACES ?= $(patsubst %,tests/pool/test_%.py,recovery repeats factory query_commands transfer)

.PHONY: check sanitize races limits fuzz bench test-programs $(FUZZ_NAMES:%=run-fuzzer-%)

check: ## install what is missing, build, and run every test
	@$(INSTALL_PACKAGES) build test
	@packaging/unpack-promtool.sh build/promtool
	@packaging/unpack-test-programs.sh
	@$(MAKE) $(IN_PARALLEL) test-programs
	@$(PYTHON) -m tests.run --build $(BUILD) --jobs $(JOBS)

sanitize: ## the same under the address and undefined-behaviour sanitizers
	@$(MAKE) BUILD=$(BUILD)/sanitize SANITIZE=address,undefined \
	    CFLAGS='-O1 -g1 $(UNDEFINED)' check

races: ## run the tests of the store and of transfers under the thread sanitizer
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) $(IN_PARALLEL) BUILD=$(BUILD)/races SANITIZE=thread CFLAGS='-O1 -g' all
	@KUNTUR_BIN=$(BUILD)/races/bin $(PYTHON) -m pytest -q $(RACES)

limits: ## try every limit, also those that take seconds or gigabytes to reach
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) $(IN_PARALLEL) test-programs
	@KUNTUR_BIN=$(BUILD)/bin KUNTUR_COSTLY_LIMITS=1 $(PYTHON) -m pytest -q tests/limits

fuzz: ## fuzz each parser for FUZZ_SECONDS, or one with FUZZ=NAME
	$(if $(filter-out $(FUZZ_NAMES),$(FUZZ)),$(error FUZZ has to be among: $(FUZZ_NAMES)))
	@$(INSTALL_PACKAGES) build fuzz
	@$(MAKE) $(IN_PARALLEL) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
	    SANITIZE=address,undefined,fuzzer-no-link $(FUZZ:%=run-fuzzer-%)

bench: ## measure Kuntur beside HTCondor; BENCH='--help' lists cases and options
	@$(INSTALL_PACKAGES) build bench
	@$(MAKE) $(IN_PARALLEL) --silent all $(SIMULATED_HOSTS)
	@KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m tests.bench $(BENCH)

test-programs: all $(UNIT_TESTS) $(REPLAYERS) $(SIMULATED_HOSTS)
	@:

$(SIMULATED_HOSTS): $(call objects,tests/bench/hosts/*.c) $(ARCHIVES)
	$(call link,-pie)

$(REPLAYERS): $(BUILD)/tests/fuzz/replay_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o \
              $(BUILD)/obj/tests/fuzz/replay.o $$(BORROWED_fuzz_$$*) $(ARCHIVES)
	$(call link,-pie)

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $$(BORROWED_$$(*F)) $(ARCHIVES)
	$(call link,-pie -fsanitize=fuzzer)

# A fuzzer cannot guess names that are looked up by their hash. It gets the short strings of
# ClassAds, and of the libraries whose headers its target includes.
$(FUZZERS:%=%.dict): $(BUILD)/%.dict: %.c $(BUILD)/%
	@grep -ohE '"[][:alnum:] _.:=<>/$$(){}[-]{2,40}"' lib/classad/*.c \
	    $$(grep -o 'lib/[a-z]*/' $< | grep -v base | sed 's/$$/*.c/') | sort -u >$@

# New inputs go to a corpus under the build folder, which the next run takes up.
$(FUZZ_NAMES:%=run-fuzzer-%): run-fuzzer-%: $(BUILD)/tests/fuzz/fuzz_% $(BUILD)/tests/fuzz/fuzz_%.dict
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -dict=$<.dict -artifact_prefix=$(BUILD)/$*- \
	    $(BUILD)/corpus/$* tests/fuzz/seeds/$* >$(BUILD)/$*.log 2>&1 \
	    || { tail -n 80 $(BUILD)/$*.log; exit 1; }
	@echo "  FUZZ  $*: $$(grep '^Done' $(BUILD)/$*.log)"
