# What the other files here share, and the list of targets.

# Debian's own Python, which sees Debian's packages.
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)

# For $(MAKE) in a recipe: one job a core, unless the caller chose with -j.
IN_PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) --output-sync=target
INSTALL_PACKAGES := packaging/install-packages.sh

.PHONY: help
help: ## list these targets
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/\1|\2/p' Makefile mk/*.mk | sort \
	    | awk -F '|' '{ printf "  make %-11s %s\n", $$1, $$2 }'
