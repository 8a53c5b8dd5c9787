/* edit.c - -set, -rset, -unset and -runset. */
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/report/host_order.h"
#include "tools/condor_config_val/request.h"

struct edit {
    const struct request *request;
    const char *operand;
};

static bool is_unsetting(const struct request *request)
{
    return strstr(request->edit, "unset") != NULL;
}

/* Scripts read this line, so it has HTCondor's words. */
static void report(const char *host, const struct classad *answer, void *context)
{
    const struct edit *edit = context;
    AUTO_STRINGS warnings = { 0 };

    (void)host;
    text_split(classad_string(answer, "Warnings", ""), "\n", &warnings);
    ARRAY_FOREACH(warning, &warnings) {
        tool_warn("%s", *warning);
    }
    printf("Successfully %s configuration \"%s\" on %s %s %s. The change will take effect on the "
           "next condor_reconfig.\n",
           is_unsetting(edit->request) ? "unset" : "set", edit->operand,
           service_names[edit->request->service].name, classad_string(answer, "Name", ""),
           classad_string(answer, "MyAddress", ""));
}

static int send_edit(const struct host_choice *daemon, struct edit *edit)
{
    AUTO(classad) *order = message_header("set-config");
    AUTO_FREE char *name = xstrdup(edit->operand);
    char *equals = strchr(name, '=');

    if (equals != NULL) {
        *equals = '\0';
        classad_set_string(order, "Value", text_trim(equals + 1));
    }
    classad_set_string(order, "Name", text_trim(name));
    classad_set_boolean(order, "Persistent", edit->request->edit[0] != 'r');
    return host_order_send(daemon, order, report, edit);
}

int edit_daemon(const struct request *request, struct error *error)
{
    AUTO_HOST_CHOICE daemon = { .service = request->service, .pool = request->pool };
    const char *place = request->address ? request->address : request->daemon_name;
    int status = EXIT_SUCCESS;

    ARRAY_FOREACH(operand, &request->operands) {
        if ((strchr(*operand, '=') == NULL) != is_unsetting(request)) {
            return error_set(error, "-%s takes %s, not \"%s\"", request->edit,
                             is_unsetting(request) ? "a name" : "\"NAME = value\", in quotes",
                             *operand);
        }
    }
    if (place != NULL) {
        strings_add(&daemon.names, place);
    }
    for (size_t i = 0; i < request->operands.count && status == EXIT_SUCCESS; i++) {
        status = send_edit(&daemon, &(struct edit){ request, request->operands.items[i] });
    }
    return status;
}
