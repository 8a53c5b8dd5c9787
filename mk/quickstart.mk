# From a fresh checkout to a running pool.

.PHONY: quickstart

# Someone who cannot write the build folder uses the programs as they are.
quickstart: ## install what is missing, build, start a personal pool and run an example
	@if [ -w $(BUILD) ] || [ ! -x $(BUILD)/bin/condor_master ]; then \
	    $(INSTALL_PACKAGES) build && $(MAKE) $(IN_PARALLEL) --silent all; \
	fi
	@packaging/quickstart.sh $(BUILD)/bin
