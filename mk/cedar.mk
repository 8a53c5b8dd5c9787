# The front door for HTCondor's own programs, and the tests with those and with workflow tools.

CEDAR := $(BUILD)/obj/daemons/cedar.a
BORROWED_collector := $(CEDAR)
BORROWED_router := $(CEDAR)
BORROWED_schedd := $(CEDAR)
BORROWED_fuzz_cedar_calls := $(CEDAR)
BORROWED_fuzz_cedar_handshake := $(CEDAR)

.PHONY: clientcheck
clientcheck: ## run HTCondor's bindings and tools, dask-jobqueue, Parsl and pycondor on our pools
	@$(INSTALL_PACKAGES) build test bench
	@$(MAKE) $(IN_PARALLEL) all
	@KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m pytest -v tests/pool/test_bindings.py \
	    tests/slow/check_clients.py
