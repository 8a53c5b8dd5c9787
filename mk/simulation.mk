# The simulation of a pool around the real matchmaker. `make check` has a small run of it.

SIMULATOR := $(BUILD)/tests/simulate

.PHONY: simulate
simulate: ## simulate 2,000 machines for three weeks; SIMULATE='-help' lists options
	@$(MAKE) $(IN_PARALLEL) --silent $(SIMULATOR)
	@$(SIMULATOR) $(SIMULATE)

test-programs: $(SIMULATOR)

$(SIMULATOR): $(call objects,tests/simulation/*.c) $(BUILD)/obj/daemons/negotiator.a $(ARCHIVES)
	$(call link,-pie)
