# Pilots: their two commands, their folder, and their check against Slurm.

PILOT_COMMANDS := $(BUILD)/bin/condor_pilot $(BUILD)/bin/condor_pilot_slurm

.PHONY: pilot slurmcheck

all: $(PILOT_COMMANDS)

$(PILOT_COMMANDS): $(BUILD)/bin/%: packaging/pilot/%.sh
	@install -D $< $@

pilot: ## make build/kuntur-pilot, an execute point that runs from anywhere without root
	@$(INSTALL_PACKAGES) build pilot
	@$(MAKE) $(IN_PARALLEL) --silent all
	@packaging/pilot/pack.sh $(BUILD)/bin $(BUILD)/kuntur-pilot

# Slurm resolves no name on a host whose only address is 127.0.0.1.
slurmcheck: pilot ## submit pilots to a Slurm of its own, on loopback
	@$(INSTALL_PACKAGES) test slurm
	@KUNTUR_BIN=$(BUILD)/bin KUNTUR_PILOT=$(BUILD)/kuntur-pilot \
	    unshare --net sh -c 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec "$$@"' - \
	    $(PYTHON) -m pytest -v tests/slow/check_slurm.py
