# Checks of containment and usage that are too slow for `make check`.

.PHONY: vmcheck accuracy

vmcheck: ## run the tests of containment on pure cgroup v2, in a virtual machine
	@$(INSTALL_PACKAGES) build test vm
	@$(MAKE) $(IN_PARALLEL) --silent all
	@tests/vm/run.sh $(BUILD)/vm env KUNTUR_BIN=$(BUILD)/bin KUNTUR_DEADLINE=180 \
	    $(PYTHON) -m pytest -v tests/pool/test_containment.py tests/pool/test_surroundings.py

accuracy: ## compare the usage that Kuntur and HTCondor report with the truth
	@$(INSTALL_PACKAGES) build bench
	@$(MAKE) $(IN_PARALLEL) --silent all
	@KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m tests.bench.accuracy
