/* image.h - the names of container images. */
#pragma once

#include <stdbool.h>

#define DOCKER_SCHEME "docker://"

/* True for an image that the execute host fetches, once for all its users: one in a registry, or at
 * a web address that holds no secret. */
bool image_is_pulled(const char *name);

/* The attribute of a slot that says that it can run the image, such as HasSIF. */
const char *image_ability(const char *name);
