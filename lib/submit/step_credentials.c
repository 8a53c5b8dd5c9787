/* step_credentials.c - a job's proxy and tokens. One that could not be delivered is refused here.
 */
#include <string.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/client/tls_module.h"
#include "lib/job/credential.h"
#include "lib/submit/files.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

static bool looks_at_files(const struct draft *draft)
{
    return !draft->request->is_dry_run && !draft->request->is_sealed && !draft->is_refused;
}

/* OpenSSL is slow to load, so it is asked only about what looks like a certificate. */
static int check_expiry(const char *source, const struct buffer *contents, struct error *error)
{
    if (strstr(buffer_text(contents), "-----BEGIN CERTIFICATE-----") == NULL) {
        return 0;
    }

    const struct tls_module *module = tls_module_load(error);

    if (module != NULL && module->expiry_s(contents->data, contents->length) <= clock_wall_s()) {
        return error_set(error, "the proxy %s has expired", source);
    }
    return module != NULL ? 0 : -1;
}

static void check_source(struct draft *draft, const struct setting *blamed, const char *source,
                         const char *remedy)
{
    AUTO_BUFFER contents = { 0 };
    struct error error;

    if (!files_is_new_credential(draft, source)) {
        return;
    }
    if (credential_read(source, &contents, &error) < 0 ||
        check_expiry(source, &contents, &error) < 0) {
        draft_refuse(draft, blamed, "%s; %s", error.message, remedy);
    }
}

/* `usual` is the path for a job that wants one but names none. */
static void set_own(struct draft *draft, const char *attribute, struct setting *file,
                    const struct setting *wish, const char *usual)
{
    if (file != NULL) {
        parse_path(draft, file);
    } else if (usual != NULL) {
        AUTO_FREE char *path = files_resolve(draft->folder, usual);

        draft_set_string(draft, attribute, path);
    }

    const char *path = draft_string(draft, attribute, "");

    if (*path != '\0' && looks_at_files(draft)) {
        AUTO_FREE char *source = files_locate(draft, path);

        check_source(draft, file ? file : wish, source, "get a new one, or mend its name");
    }
}

/* NULL if it is unset or empty. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value != NULL && *value != '\0' ? value : NULL;
}

void step_proxy(struct draft *draft)
{
    const struct setting *wish = draft_setting(draft, "use_x509userproxy");
    AUTO_FREE char *standard = xasprintf("/tmp/x509up_u%u", getuid());
    const char *usual = variable("X509_USER_PROXY") ? variable("X509_USER_PROXY") : standard;

    set_own(draft, "x509userproxy", draft_setting(draft, "x509userproxy"), wish,
            setting_boolean(draft, wish, false) ? usual : NULL);
}

void step_bearer_token(struct draft *draft)
{
    const struct setting *wish = draft_setting(draft, "use_scitokens");
    struct setting *file = draft_setting(draft, "scitokens_file");
    const bool is_automatic = wish != NULL && text_equal_nocase(wish->text, "auto");
    const bool is_wanted = is_automatic || setting_boolean(draft, wish, file != NULL);
    const char *usual = is_wanted ? variable("BEARER_TOKEN_FILE") : NULL;

    if (is_wanted && !is_automatic && file == NULL && usual == NULL) {
        draft_refuse(draft, wish,
                     "no token is named; add scitokens_file, or set BEARER_TOKEN_FILE");
    }
    set_own(draft, "ScitokensFile", is_wanted ? file : NULL, wish, usual);
}

/* SERVICE_oauth_permissions_HANDLE asks for the token SERVICE*HANDLE in place of the plain one. */
static void add_tokens_of(struct draft *draft, const char *service, struct map *tokens)
{
    static const char *const middles[] = { "_oauth_permissions", "_oauth_resource" };
    bool has_any = false;

    MAP_FOREACH(entry, &draft->commands) {
        const char *rest = text_after_nocase(map_key(entry), service);

        for (size_t i = 0; i < COUNT_OF(middles) && rest != NULL; i++) {
            const char *handle = text_after_nocase(rest, middles[i]);

            if (handle != NULL) {
                AUTO_FREE char *token =
                    *handle != '\0' ? xasprintf("%s*%s", service, handle + 1) : xstrdup(service);

                map_put(tokens, token, tokens);
                has_any = true;
            }
        }
    }
    if (!has_any) {
        map_put(tokens, service, tokens);
    }
}

static void set_services(struct draft *draft, const struct setting *setting)
{
    AUTO_STRINGS services = { 0 };
    AUTO_MAP tokens = { 0 };
    AUTO_BUFFER list = { 0 };

    text_split(setting->text, LIST_SEPARATORS "\"", &services);
    ARRAY_FOREACH(service, &services) {
        add_tokens_of(draft, *service, &tokens);
    }
    MAP_FOREACH(token, &tokens) {
        buffer_printf(&list, "%s%s", list.length > 0 ? "," : "", map_key(token));
    }
    draft_set_string(draft, "OAuthServicesNeeded", buffer_text(&list));
}

void step_oauth(struct draft *draft)
{
    const struct setting *setting = draft_setting(draft, "use_oauth_services");
    AUTO_CREDENTIALS credentials = { 0 };
    struct error error;

    if (setting != NULL) {
        set_services(draft, setting);
    }

    const char *services = draft_string(draft, "OAuthServicesNeeded", NULL);

    if (services == NULL || !looks_at_files(draft) || draft->request->is_for_other_host) {
        return;
    }
    if (credentials_of_services(services, draft_knob(draft, "SEC_CREDENTIAL_DIRECTORY_OAUTH"),
                                classad_string(draft->grant, "Owner", ""), &credentials,
                                &error) < 0) {
        draft_refuse(draft, setting, "%s", error.message);
    }
    ARRAY_FOREACH(credential, &credentials) {
        check_source(draft, setting, credential->source,
                     "ask your administrator for a token of that service");
    }
}
