# The commands that scripts run in loops start with the C library alone. The other programs name
# their libraries as usual, which is how packages and pilots come to have them.

QUICK_COMMANDS := $(addprefix condor_,history hold q qedit release rm status submit wait)

$(QUICK_COMMANDS:%=$(BUILD)/bin/%): $(call objects,lib/on_demand/*.c)
