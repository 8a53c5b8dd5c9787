# The programs that run in a job's own world, and the long check of containers.

USHER := $(BUILD)/bin/kuntur_usher
PASSWD_MODULE := $(BUILD)/bin/kuntur_passwd.so

.PHONY: containercheck

all: $(USHER) $(PASSWD_MODULE)

# It has to run in any image, so it is static, and never under a sanitizer.
$(USHER): inside/usher.c lib/daemon/usher_protocol.h mk/containers.mk
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -g -fstack-protector-strong -static-pie -fPIE $< -o $@

# Nor is this, which is loaded into sshd.
$(PASSWD_MODULE): inside/passwd.c mk/containers.mk
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -g -shared -fPIC -Wl,-z,relro,-z,now $< -o $@

containercheck: ## run the tests of plain jobs in containers, under Apptainer and bubblewrap
	@$(INSTALL_PACKAGES) build test
	@packaging/unpack-test-programs.sh
	@$(MAKE) $(IN_PARALLEL) --silent all
	@KUNTUR_BIN=$(BUILD)/bin KUNTUR_SYSTEM_RUNTIME=bwrap \
	    $(PYTHON) -m pytest -q tests/pool/test_containers.py
	@KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m tests.slow.in_containers bwrap
	@KUNTUR_BIN=$(BUILD)/bin $(PYTHON) -m tests.slow.in_containers apptainer
