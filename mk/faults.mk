# The daemons with crash points and a file layer. Only the linker puts those in: the objects are the
# release's own.

FAULTY_DAEMONS := $(DAEMONS:%=$(BUILD)/faults/bin/condor_%)
FILE_LAYER := $(BUILD)/obj/tests/faults/disk.o
HOOKS := $(BUILD)/obj/tests/faults/points.o $(FILE_LAYER)
DISK_TESTS := $(filter %/test_durability,$(UNIT_TESTS))
WRAPPING := $(shell sed -n 's/^WRAP(\(.*\));/-Wl,--wrap=\1/p' tests/faults/points.c)

.PHONY: crashcheck fixture faulty-programs

crashcheck: ## fail each daemon at every crash point; CRASHCHECK='--help' lists options
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) $(IN_PARALLEL) --silent all faulty-programs $(DISK_TESTS)
	@for test in $(DISK_TESTS); do KUNTUR_EVERY_STEP=1 $$test || exit; done
	@KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m tests.faults $(CRASHCHECK)

fixture: ## as root: keep a spool of this build as NAME, for later builds to open
	@$(MAKE) $(IN_PARALLEL) --silent all
	@KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m tests.faults.fixture $(NAME)

test-programs: faulty-programs

faulty-programs: $(FAULTY_DAEMONS) $(BUILD)/faults/bin/condor_transfer_data $(BUILD)/faults/bin/power
	@:

$(FAULTY_DAEMONS): $(BUILD)/faults/bin/condor_%: $(BUILD)/obj/daemons/%/main.o $(HOOKS) \
                   $(BUILD)/obj/daemons/%.a $$(BORROWED_$$*) $(ARCHIVES)
	$(call link,-pie $(WRAPPING))

# The one command that has to sync what it writes before the pool may forget it.
$(BUILD)/faults/bin/condor_transfer_data: $(call objects,tools/condor_transfer_data/*.c) $(HOOKS) \
                                          $(ARCHIVES)
	$(call link,-pie $(WRAPPING))

$(BUILD)/faults/bin/condor_master: SYSTEM_LIBRARIES += -lsystemd
$(BUILD)/faults/bin/condor_starter: SYSTEM_LIBRARIES += -lfuse3

$(BUILD)/faults/bin/power: $(BUILD)/obj/tests/faults/power.o $(FILE_LAYER) $(ARCHIVES)
	$(call link,-pie)

# The layer comes after the archives on the linker's line, so they are named again.
$(DISK_TESTS): $(FILE_LAYER) $(BUILD)/obj/tests/faults/trial.o
$(DISK_TESTS): private SYSTEM_LIBRARIES += $(ARCHIVES)
$(BUILD)/tests/unit/schedd/test_durability: private SYSTEM_LIBRARIES += -Wl,--wrap=timer_after
