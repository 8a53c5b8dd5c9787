# The files that EMBED builds into programs, of which the compiler lists none.

$(BUILD)/obj/lib/plot/document.o: $(wildcard lib/plot/*.css)
$(BUILD)/obj/tools/condor_dashboard/server.o: \
    $(wildcard $(addprefix tools/condor_dashboard/*.,css js svg))
