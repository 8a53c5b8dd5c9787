#include "tools/kuntur_plugins/catalogue.h"

#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/ad_reader.h"
#include "lib/classad/evaluate.h"
#include "lib/job/url.h"
#include "tools/kuntur_plugins/invoke.h"

/* From "METHOD, METHOD = PATH". */
static int add_jobs_plugin(struct catalogue *catalogue, char *definition, const char *sandbox,
                           struct error *error)
{
    char *equals = strchr(definition, '=');
    struct plugin plugin = { .is_jobs = true };

    if (equals == NULL) {
        return error_set(error, "transfer_plugins has \"%s\", which is not METHODS = PROGRAM",
                         definition);
    }
    *equals = '\0';
    plugin.path = path_join(sandbox, basename(text_trim(equals + 1)));
    text_split(definition, LIST_SEPARATORS, &plugin.methods);
    ARRAY_PUSH(&catalogue->plugins, plugin);
    return 0;
}

int catalogue_read(struct catalogue *catalogue, const struct classad *order, struct error *error)
{
    AUTO_STRINGS paths = { 0 };
    AUTO_STRINGS definitions = { 0 };

    catalogue->query_s = classad_integer(order, "QuerySeconds", 0);
    text_split(classad_string(order, "SitePlugins", ""), LIST_SEPARATORS, &paths);
    ARRAY_FOREACH(path, &paths) {
        ARRAY_PUSH(&catalogue->plugins, (struct plugin){ .path = xstrdup(*path) });
    }
    text_split(classad_string(order, "JobPlugins", ""), ";", &definitions);
    ARRAY_FOREACH(definition, &definitions) {
        char *text = text_trim(*definition);

        if (*text != '\0' &&
            add_jobs_plugin(catalogue, text, classad_string(order, "Sandbox", ""), error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int query(const struct catalogue *catalogue, struct plugin *plugin, struct error *error)
{
    AUTO_INVOCATION call = { .arguments = (const char *[]){ plugin->path, "-classad", NULL },
                             .limit_s = catalogue->query_s,
                             .limit_knob = "FILETRANSFER_PLUGIN_CLASSAD_TIMEOUT" };

    if (invoke(&call, error) < 0 || invocation_check(&call, error) < 0) {
        return -1;
    }

    AUTO(ad_reader) *reader = ad_reader_from_bytes("its answer", buffer_text(&call.output),
                                                   call.output.length, AD_FORM_AUTO);
    struct classad *part = NULL;
    int found = 0;

    /* A blank line does not end the answer. */
    while ((found = ad_reader_next(reader, &part, error)) > 0) {
        classad_update(plugin->description, part);
        classad_unref(part);
    }
    if (found == 0 && classad_string(plugin->description, "SupportedMethods", NULL) == NULL) {
        return error_set(error, "its answer has no SupportedMethods");
    }
    return found;
}

static void get_to_know(struct catalogue *catalogue, struct plugin *plugin)
{
    struct error error;
    struct stat status;

    if (plugin->description != NULL) {
        return;
    }
    plugin->description = classad_new();
    if (plugin->is_jobs) {
        if (stat(plugin->path, &status) == 0 && (status.st_mode & S_IXUSR) == 0) {
            (void)chmod(plugin->path, (status.st_mode & ACCESSPERMS) | S_IXUSR);
        }
        /* HTCondor never asks a job's plug-in, and takes it to be of the newer kind. */
        if (query(catalogue, plugin, &error) < 0) {
            classad_set_boolean(plugin->description, "MultipleFileSupport", true);
        }
    } else if (query(catalogue, plugin, &error) < 0) {
        buffer_printf(&catalogue->troubles, "%sthe plug-in %s is passed over, as with -classad %s",
                      catalogue->troubles.length > 0 ? "; " : "", plugin->path, error.message);
    } else {
        text_split(classad_string(plugin->description, "SupportedMethods", ""), LIST_SEPARATORS,
                   &plugin->methods);
    }
}

static bool is_among(const struct strings *methods, const char *wanted)
{
    ARRAY_FOREACH(method, methods) {
        if (text_equal_nocase(*method, wanted)) {
            return true;
        }
    }
    return false;
}

const struct plugin *catalogue_find(struct catalogue *catalogue, const char *url,
                                    struct error *error)
{
    AUTO_FREE char *method = url_method(url);

    if (method == NULL) {
        error_set(error, "it is not a URL");
        return NULL;
    }
    for (size_t i = catalogue->plugins.count; i-- > 0;) {
        struct plugin *plugin = &catalogue->plugins.items[i];

        if (!plugin->is_jobs || is_among(&plugin->methods, method)) {
            get_to_know(catalogue, plugin);
        }
        if (is_among(&plugin->methods, method)) {
            return plugin;
        }
    }
    error_set(error, "no plug-in of FILETRANSFER_PLUGINS or transfer_plugins serves \"%s\"%s%s",
              method, catalogue->troubles.length > 0 ? "; " : "",
              buffer_text(&catalogue->troubles));
    return NULL;
}

static void publish_extras(const struct classad *description, struct classad *attributes)
{
    AUTO_STRINGS names = { 0 };

    text_split(classad_string(description, "StartdAttrs", ""), LIST_SEPARATORS, &names);
    ARRAY_FOREACH(name, &names) {
        const struct expr *expr = classad_lookup(description, *name);

        if (expr != NULL) {
            classad_set(attributes, *name, expr);
        }
    }
}

void catalogue_survey(struct catalogue *catalogue, struct classad *attributes)
{
    AUTO_STRINGS methods = { 0 };
    AUTO_BUFFER list = { 0 };

    ARRAY_FOREACH(plugin, &catalogue->plugins) {
        get_to_know(catalogue, plugin);
        publish_extras(plugin->description, attributes);
        ARRAY_FOREACH(method, &plugin->methods) {
            if (!is_among(&methods, *method)) {
                strings_add(&methods, *method);
                buffer_printf(&list, "%s%s", list.length > 0 ? "," : "", *method);
            }
        }
    }
    if (list.length > 0) {
        classad_set_string(attributes, "HasFileTransferPluginMethods", list.data);
    }
    classad_set_boolean(attributes, "HasJobTransferPlugins", true);
}

void catalogue_release(struct catalogue *catalogue)
{
    ARRAY_FOREACH(plugin, &catalogue->plugins) {
        free(plugin->path);
        strings_release(&plugin->methods);
        classad_unref(plugin->description);
    }
    ARRAY_RELEASE(&catalogue->plugins);
    buffer_release(&catalogue->troubles);
}
