#include "lib/report/fetch.h"

#include "lib/classad/ad_reader.h"

int option_set_ad_file(struct option_use *use, struct error *error)
{
    struct ad_file *file = use->target;

    *file = (struct ad_file){ .path = use->value, .form = AD_FORM_AUTO };
    if (*use->modifiers != '\0' && !ad_form_from_name(use->modifiers, &file->form)) {
        return error_set(error, "ads have no form \"%s\"; use auto, long, new, json or xml",
                         use->modifiers);
    }
    return 0;
}

int ad_file_read(const struct ad_file *file, client_ad_fn *each, void *context, struct error *error)
{
    AUTO(ad_reader) *reader = ad_reader_open(file->path, file->form, error);

    while (reader != NULL) {
        AUTO(classad) *ad = NULL;
        const int status = ad_reader_next(reader, &ad, error);

        if (status <= 0) {
            return status;
        }
        if (each(ad, context, error) < 0) {
            break;
        }
    }
    return -1;
}

int config_require(struct config **config, struct error *error)
{
    if (*config == NULL) {
        *config = config_load(&(struct config_request){ 0 }, error);
    }
    return *config != NULL ? 0 : -1;
}

int ad_query(struct config **config, const struct destination *destination, struct classad *request,
             client_ad_fn *each, void *context, struct classad **summary, struct error *error)
{
    if (config_require(config, error) < 0) {
        return -1;
    }
    AUTO(client) *client = client_open(*config, destination, error);

    return client != NULL ? client_query(client, request, each, context, summary, error) : -1;
}

int ad_list_take(struct classad *ad, void *context, struct error *error)
{
    struct ad_list *list = context;

    (void)error;
    ARRAY_PUSH(list, classad_ref(ad));
    return 0;
}

void ad_list_release(struct ad_list *list)
{
    ARRAY_FOREACH(ad, list) {
        classad_unref(*ad);
    }
    ARRAY_RELEASE(list);
}
