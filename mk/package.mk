# Installing, the packages, and their checks, which are too slow for `make check`.

PREFIX ?= /usr/local
PORT ?= 9618
VERSION := $(shell sed -n 's/.*KUNTUR_VERSION "\([0-9.]*\)"$$/\1/p' lib/base/version.h)
SOURCE_ARCHIVE := $(BUILD)/kuntur-$(VERSION).tar.gz

.PHONY: install dist deb rpm debcheck installcheck

# It installs no packages while one is being built.
install: ## install under PREFIX (/usr/local) and DESTDIR, for a pool on PORT (9618)
	@$(if $(DESTDIR),,$(INSTALL_PACKAGES) build man)
	@$(MAKE) $(IN_PARALLEL) all man-pages
	@PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' PORT='$(PORT)' packaging/install.sh $(BUILD)

dist: ## pack the sources as build/kuntur-VERSION.tar.gz
	@mkdir -p $(BUILD)
	@tar --create --gzip --file $(SOURCE_ARCHIVE) --owner=0 --group=0 --exclude=__pycache__ \
	    --transform 's|^|kuntur-$(VERSION)/|S' \
	    LICENSE Makefile README.md daemons docs etc inside lib mk packaging tests tools

deb: dist ## build the Debian package into build/deb, and check it with lintian
	@$(INSTALL_PACKAGES) build man deb
	@CC='$(CC)' packaging/build-deb.sh $(SOURCE_ARCHIVE) $(VERSION) $(BUILD)/deb

rpm: dist ## build the RPM package into build/rpm
	@$(INSTALL_PACKAGES) build man rpm
	@CC='$(CC)' packaging/build-rpm.sh $(SOURCE_ARCHIVE) $(VERSION) $(BUILD)/rpm

debcheck: deb ## install, run under systemd, upgrade and purge the package in a fresh root
	@$(INSTALL_PACKAGES) test root
	@KUNTUR_DEB=$$(echo $(BUILD)/deb/kuntur_*.deb) $(PYTHON) -m pytest -xv tests/slow/check_deb.py

installcheck: ## install from a clone of this repository, and run jobs beside HTCondor
	@$(INSTALL_PACKAGES) build man test bench root
	@CC='$(CC)' $(PYTHON) -m pytest -v tests/slow/check_clone.py
