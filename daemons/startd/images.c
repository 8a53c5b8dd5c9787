#include "daemons/startd/images.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

#include "daemons/startd/probe.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/daemon/runtime.h"

enum {
    IMAGE_AD_LIMIT_BYTES = 4 * 1024 * 1024
};

struct image {
    struct images *images;
    char *name;
    struct probe *pull;     /* while it is under way */
    struct classad *result; /* of that */
    size_t use_count;
    bool is_superseded;
    TAILQ_ENTRY(image) line;
};

struct image_use {
    struct images *images;
    struct classad *question; /* NULL once it is answered */
    struct image *image;
    image_answer_fn *answer;
    void *context;
    TAILQ_ENTRY(image_use) line;
};

struct images {
    struct slots *slots;
    char *cache;
    struct probe *survey; /* while it is under way */
    struct timer *patience;
    struct classad *abilities;
    TAILQ_HEAD(, image) all; /* in the order of their last use */
    TAILQ_HEAD(, image_use) uses;
};

static struct config *config_of(const struct images *images)
{
    return images->slots->daemon->config;
}

/* `rest` ends with a NULL. */
static struct probe *start_errand(const struct images *images, const char *errand,
                                  const char *const *rest, struct probe_plan plan,
                                  struct error *error)
{
    AUTO_STRINGS words = { 0 };

    ARRAY_PUSH(&words, path_beside_program("kuntur_images"));
    strings_add(&words, errand);
    strings_add(&words, images->cache);
    while (*rest != NULL) {
        strings_add(&words, *rest++);
    }
    plan.label = "kuntur_images";
    plan.prefix = "";
    plan.arguments = &words;
    return probe_start(&plan, error);
}

static const char *folder_of(const struct image *image)
{
    return classad_string(image->result, "Folder", NULL);
}

static void drop(struct images *images, struct image *image)
{
    const char *folder = folder_of(image);

    if (folder != NULL) {
        AUTO_FREE char *hidden = xasprintf("%s/.%s", images->cache, basename(folder));

        (void)rename(folder, hidden);
    }
    TAILQ_REMOVE(&images->all, image, line);
    probe_abandon(image->pull);
    classad_unref(image->result);
    free(image->name);
    free(image);
}

static void trim(struct images *images)
{
    int64_t excess = -config_integer(config_of(images), "DOCKER_IMAGE_CACHE_SIZE");
    struct image *image = NULL;
    bool has_dropped = false;
    struct error ignored;

    TAILQ_FOREACH(image, &images->all, line) {
        excess += folder_of(image) != NULL && !image->is_superseded;
    }
    for (struct image *next = TAILQ_FIRST(&images->all); (image = next) != NULL;) {
        const bool counts = folder_of(image) != NULL && !image->is_superseded;

        next = TAILQ_NEXT(image, line);
        if (image->use_count == 0 && (!counts || excess-- > 0)) {
            drop(images, image);
            has_dropped = true;
        }
    }
    if (has_dropped) {
        (void)start_errand(images, "sweep", (const char *[]){ NULL }, (struct probe_plan){ 0 },
                           &ignored);
    }
}

static void serve_all(struct images *images);

static void take_result(const char *tag, struct classad *ad, void *context)
{
    (void)tag;
    classad_update(((struct image *)context)->result, ad);
}

static void on_pulled(void *context)
{
    struct image *image = context;
    struct image *other = NULL;

    image->pull = NULL;
    image->is_superseded = folder_of(image) == NULL;
    TAILQ_FOREACH(other, &image->images->all, line) {
        other->is_superseded |=
            !image->is_superseded && other != image && text_equal(other->name, image->name);
    }
    log_info("the image %s: %s", image->name,
             classad_string(image->result, "Failure", folder_of(image) ? "pulled" : "not pulled"));
    serve_all(image->images);
    trim(image->images);
}

static struct image *add_image(struct images *images, const char *name)
{
    struct image *image = NEW(struct image);

    *image = (struct image){ .images = images, .name = xstrdup(name), .result = classad_new() };
    TAILQ_INSERT_TAIL(&images->all, image, line);
    return image;
}

static struct image *image_for(struct images *images, const char *name, bool is_anew)
{
    const char *runtime = classad_string(images->abilities, "ContainerRuntime", "");
    struct image *image = NULL;
    struct error error;

    TAILQ_FOREACH(image, &images->all, line) {
        if (!image->is_superseded && text_equal(image->name, name) && (!is_anew || image->pull)) {
            TAILQ_REMOVE(&images->all, image, line);
            TAILQ_INSERT_TAIL(&images->all, image, line);
            return image;
        }
    }
    image = add_image(images, name);
    image->pull = start_errand(
        images, "pull", (const char *[]){ runtime, name, NULL },
        (struct probe_plan){ .context = image, .take_ad = take_result, .ended = on_pulled },
        &error);
    if (image->pull == NULL) {
        classad_set_string(image->result, "Failure", error.message);
        image->is_superseded = true;
    }
    return image;
}

static void serve(struct image_use *use)
{
    struct images *images = use->images;

    if (use->question == NULL || images->survey != NULL) {
        return;
    }

    const char *name = classad_string(use->question, "Name", NULL);

    if (name != NULL && use->image == NULL &&
        classad_boolean(images->abilities, "HasSingularity", false)) {
        use->image = image_for(images, name, classad_boolean(use->question, "IsAnew", false));
        use->image->use_count++;
    }
    if (use->image != NULL && use->image->pull != NULL) {
        return;
    }

    AUTO(classad) *question = TAKE(use->question);
    AUTO(classad) *answer = classad_copy(images->abilities);

    if (use->image != NULL) {
        classad_update(answer, use->image->result);
    }
    classad_set_integer(answer, "Serial", classad_integer(question, "Serial", 0));
    use->answer(answer, use->context);
}

static void serve_all(struct images *images)
{
    struct image_use *use = NULL;

    TAILQ_FOREACH(use, &images->uses, line) {
        serve(use);
    }
}

struct image_use *images_ask(struct images *images, const struct classad *question,
                             image_answer_fn *answer, void *context)
{
    struct image_use *use = NEW(struct image_use);

    *use = (struct image_use){
        .images = images, .question = classad_copy(question), .answer = answer, .context = context
    };
    TAILQ_INSERT_TAIL(&images->uses, use, line);
    serve(use);
    return use;
}

void image_use_free(struct image_use *use)
{
    if (use == NULL) {
        return;
    }
    TAILQ_REMOVE(&use->images->uses, use, line);
    if (use->image != NULL && --use->image->use_count == 0) {
        trim(use->images);
    }
    classad_unref(use->question);
    free(use);
}

static void take_abilities(const char *tag, struct classad *ad, void *context)
{
    (void)tag;
    classad_update(((struct images *)context)->abilities, ad);
}

static void on_surveyed(void *context)
{
    struct images *images = context;
    const char *trouble = classad_string(images->abilities, "ContainerTrouble", NULL);
    AUTO_STRINGS volumes = { 0 };

    images->survey = NULL;
    timer_cancel(images->patience);
    if (classad_boolean(images->abilities, "HasDocker", false)) {
        config_list(config_of(images), "DOCKER_VOLUMES", &volumes);
    }
    ARRAY_FOREACH(volume, &volumes) {
        AUTO_FREE char *name = xasprintf("HasDockerVolume%s", *volume);

        classad_set_boolean(images->abilities, name, true);
    }
    if (trouble != NULL) {
        log_info("some containers cannot run here: %s", trouble);
    }
    slots_overlay(images->slots, "container runtimes", 0, images->abilities);
    serve_all(images);
}

static void on_survey_too_slow(void *context)
{
    struct images *images = context;

    classad_set_string(images->abilities, "ContainerTrouble",
                       "the trial took longer than SINGULARITY_TEST_TIMEOUT");
    probe_signal(images->survey, SIGKILL);
}

void images_configure(struct images *images)
{
    struct config *config = config_of(images);
    const char *const settings[] = {
        config_text(config, "SINGULARITY") ?: "",
        config_text(config, "BUBBLEWRAP") ?: "",
        config_text(config, "SINGULARITY_USE_PID_NAMESPACES") ?: "auto",
        NULL,
    };
    struct error error;

    probe_abandon(images->survey);
    classad_unref(images->abilities);
    images->abilities = classad_new();
    images->survey = start_errand(
        images, "survey", settings,
        (struct probe_plan){ .context = images, .take_ad = take_abilities, .ended = on_surveyed },
        &error);
    timer_after(images->patience, 1000 * config_integer(config, "SINGULARITY_TEST_TIMEOUT"));
    if (images->survey == NULL) {
        classad_set_string(images->abilities, "ContainerTrouble", error.message);
        on_surveyed(images);
    }
    trim(images);
}

void images_abandon(struct images *images)
{
    struct image *image = NULL;

    probe_abandon(TAKE(images->survey));
    TAILQ_FOREACH(image, &images->all, line) {
        probe_abandon(TAKE(image->pull));
    }
}

static void take_up(struct images *images, const char *folder)
{
    AUTO_FREE char *path = path_join(folder, IMAGE_AD_FILE);
    AUTO_BUFFER text = { 0 };
    struct image *other = NULL;
    struct error ignored;

    if (file_read(path, IMAGE_AD_LIMIT_BYTES, &text, &ignored) < 0) {
        return;
    }

    const char *cursor = buffer_text(&text);
    AUTO(classad) *ad = classad_decode(&cursor, cursor + text.length, &ignored);
    struct image *image = add_image(images, ad ? classad_string(ad, "Name", "") : "");

    classad_set_string(image->result, "Folder", folder);
    /* Of two with one name, it is not known which is the newer. */
    TAILQ_FOREACH(other, &images->all, line) {
        if (other != image && text_equal(other->name, image->name)) {
            other->is_superseded = image->is_superseded = true;
        }
    }
}

struct images *images_new(struct slots *slots)
{
    struct images *images = NEW(struct images);
    AUTO_STRINGS names = { 0 };
    struct error ignored;

    images->slots = slots;
    images->cache = xstrdup(site_text(&slots->daemon->site, "CONTAINER_IMAGE_CACHE"));
    images->patience = timer_new(on_survey_too_slow, images);
    TAILQ_INIT(&images->all);
    TAILQ_INIT(&images->uses);
    (void)file_list_folder(images->cache, &names, &ignored);
    ARRAY_FOREACH(name, &names) {
        AUTO_FREE char *folder = path_join(images->cache, *name);

        take_up(images, folder);
    }
    return images;
}
