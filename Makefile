# Kuntur. `make help` lists the targets; docs/development.md explains them.

BUILD ?= build
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

# Each library uses only those before it.
LIBRARIES := base classad match macro config job transfer eventlog wire auth client daemon remote submit dag report why plot

CFLAGS ?= -O2 -g
LANGUAGE := -std=gnu17 -D_GNU_SOURCE -I.
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wvla -Wundef -Wwrite-strings \
            -Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough -Wpointer-arith
# A newer library may deprecate a call whose successor the older ones lack.
WARNINGS += -Wno-error=deprecated-declarations
HARDENING := -fPIC -fvisibility=hidden -fstack-protector-strong -fstack-clash-protection
ifdef SANITIZE
HARDENING += -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
else
HARDENING += -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
endif
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS) \
          -ffunction-sections -fdata-sections -ffile-prefix-map=$(CURDIR)=.
# With --as-needed, a program loads only the system libraries that it calls. Sorting gathers the
# small variables, so that a fork writes to fewer pages.
LINK = $(CC) $(HARDENING) $(CFLAGS) $(LDFLAGS) -Wl,-z,relro,-z,now,-z,noexecstack \
       -Wl,--as-needed,--gc-sections,--sort-section=alignment
SYSTEM_LIBRARIES := -levent_core -lsqlite3 -lhwloc -lssl -lcrypto -luuid -ljansson -lpcre2-8 \
                    -lexpat -lm -pthread

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
reverse = $(if $(1),$(call reverse,$(wordlist 2,$(words $(1)),$(1))) $(firstword $(1)))

ARCHIVES := $(patsubst %,$(BUILD)/obj/lib/%.a,$(call reverse,$(LIBRARIES)))
DAEMONS := $(patsubst daemons/%/main.c,%,$(wildcard daemons/*/main.c))
TOOLS := $(basename $(notdir $(wildcard tools/*)))
PROGRAMS := $(DAEMONS:%=$(BUILD)/bin/condor_%) $(TOOLS:%=$(BUILD)/bin/%)
# Commands load this only to reach a remote daemon, so that the others start without OpenSSL.
TLS_MODULE := $(if $(wildcard lib/client/tls/*.c),$(BUILD)/bin/kuntur_tls.so)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/test_*.c))

.PHONY: all clean
all: $(PROGRAMS) $(TLS_MODULE) ## build every program into build/bin

clean: ## remove everything that was built
	rm -rf $(BUILD)

$(BUILD)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "  CC    $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

define link
@mkdir -p $(@D)
@echo "  LINK  $@"
@$(LINK) $(1) -o $@ $^ $(2) $(SYSTEM_LIBRARIES)
endef

.SECONDEXPANSION:

# A folder's archive holds all of it but main.c. It is remade when a file leaves the folder.
$(BUILD)/obj/%.a: $$(filter-out $(BUILD)/obj/$$*/main.o,$$(call objects,$$*/*.c)) $$(wildcard $$*/.)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $(filter %.o,$^)

# A minder launches its job as a starter does.
BORROWED_shadow := $(BUILD)/obj/daemons/starter.a

$(DAEMONS:%=$(BUILD)/bin/condor_%): $(BUILD)/bin/condor_%: $(BUILD)/obj/daemons/%/main.o \
                                    $(BUILD)/obj/daemons/%.a $$(BORROWED_$$*) $(ARCHIVES)
	$(call link,-pie)

$(TOOLS:%=$(BUILD)/bin/%): $(BUILD)/bin/%: $$(call objects,tools/$$*.c tools/$$*/*.c) $(ARCHIVES)
	$(call link,-pie)

$(BUILD)/bin/condor_master: SYSTEM_LIBRARIES += -lsystemd
$(BUILD)/bin/condor_starter: SYSTEM_LIBRARIES += -lfuse3
$(BUILD)/bin/curl_plugin: SYSTEM_LIBRARIES += -lcurl
$(BUILD)/bin/condor_dashboard: SYSTEM_LIBRARIES := -levent_extra $(SYSTEM_LIBRARIES)

$(BUILD)/bin/kuntur_tls.so: $(call objects,lib/client/tls/*.c) $(ARCHIVES)
	$(call link,-shared)

# A test in tests/unit/NAME/ can call the libraries and, if there is one, the daemon of that name.
$(UNIT_TESTS): $(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o \
               $$(if $$(filter $$(*D),$(DAEMONS)),$(BUILD)/obj/daemons/$$(*D).a) $(ARCHIVES)
	$(call link,-pie,-lcmocka)

include $(wildcard mk/*.mk)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
