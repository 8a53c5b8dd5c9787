# Real daemons under faults, and under long use. `make check` has a short run of the first.

CHAOS_JOB := $(BUILD)/tests/chaos_job

.PHONY: chaos soak outage
chaos: ## as root: run 200,000 jobs through 2,000 faults; CHAOS='--help' lists options
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) $(IN_PARALLEL) --silent all $(CHAOS_JOB)
	@KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m tests.chaos $(CHAOS)

soak: ## as root: run a million jobs and watch the daemons' sizes; SOAK='--help' lists options
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) $(IN_PARALLEL) --silent all $(CHAOS_JOB)
	@KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m tests.chaos.soak $(SOAK)

outage: ## as root: measure how soon matching resumes when the central manager is back
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) $(IN_PARALLEL) --silent all $(CHAOS_JOB)
	@KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m tests.chaos.outage $(OUTAGE)

test-programs: $(CHAOS_JOB)

# Static, and never under a sanitizer, so that it starts in a fraction of a millisecond.
$(CHAOS_JOB): tests/chaos/job.c mk/chaos.mk
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -static $< -o $@
