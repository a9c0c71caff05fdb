// SPDX-License-Identifier: GPL-2.0
#include "policy/rules/image.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "policy/rules/glob.h"

#define DEFAULT_REGISTRY "docker.io"
#define LOWER_CASE	 "abcdefghijklmnopqrstuvwxyz0123456789._-"
#define CAPITALS	 "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ANY_CASE	 LOWER_CASE CAPITALS

struct image {
	char *text; /* which the others point into */
	const char *registry;
	const char *repository;
	const char *tag;
	const char *digest;
};

static struct image divide(const char *name)
{
	struct image image = { copy_string(name), DEFAULT_REGISTRY };
	char *rest = image.text, *front = strsep(&rest, "@"), *colon = strchr(basename(front), ':');
	size_t first;

	image.digest = rest;
	if (colon) {
		*colon = '\0';
		image.tag = colon + 1;
	}
	first = strcspn(front, "/");
	if (front[first] == '/' &&
	    (strcspn(front, ".:") < first || text_after(front, "localhost/")))
		image.registry = strsep(&front, "/");
	if (!strcmp(image.registry, "index." DEFAULT_REGISTRY))
		image.registry = DEFAULT_REGISTRY;
	image.repository = front;
	return image;
}

/* An engine ignores the tag if there is a digest. */
static char *spell(const struct image *image, bool is_pattern)
{
	const char *version = image->digest ?: image->tag ?: is_pattern ? "" : "latest";
	bool is_official = !strcmp(image->registry, DEFAULT_REGISTRY) &&
			   !strchr(image->repository, '/') && strcmp(image->repository, "*");

	return format("%c%s/%s%s%s%s", KEY_IMAGE, image->registry, is_official ? "library/" : "",
		      image->repository,
		      image->digest ? "/@" :
		      *version	    ? "/:" :
				      "",
		      version);
}

static bool consists_of(const char *text, const char *characters)
{
	return !text || (*text && !text[strspn(text, characters)] && !strchr("./", *text));
}

int image_key(const char *name, char **key, char **error)
{
	struct image image = divide(name);
	__free char *text = image.text;

	if (strlen(name) > MAX_IMAGE_NAME || !consists_of(image.registry, LOWER_CASE ":") ||
	    !consists_of(image.repository, LOWER_CASE "/") || strstr(image.repository, "/.") ||
	    strstr(image.repository, "//") || text_ends_with(image.repository, "/") ||
	    !consists_of(image.tag, ANY_CASE) || !consists_of(image.digest, LOWER_CASE ":"))
		return fail(error, EINVAL, "write an image as in postgres:17 or ghcr.io/acme/app");
	*key = spell(&image, false);
	return 0;
}

char *image_text(const char *key)
{
	__free char *tagged = text_replace(key + 1, "/:", ":");

	return text_replace(tagged, "/@", "@");
}

/* A last "*" stands for all that is beneath, also before a tag. By itself it covers any registry.
 */
static char *spell_pattern(const char *name, struct image image)
{
	__free char *beneath = format("%s/**", image.repository);

	if (*name == '*' && !strcmp(image.repository, "*") && !strchr(name, '/'))
		image.registry = "*";
	if ((image.tag || image.digest) && !strcmp(basename(image.repository), "*"))
		image.repository = beneath;
	return spell(&image, true);
}

int image_add_patterns(struct boundary *boundary, struct rule *rule, const char *text, char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec names = {};
	int ret = glob_expand(text, &arena, &names, error);

	if (!ret && (strpbrk(text, " \t") || strstr(text, "//")))
		return fail(error, EINVAL, "write images as in postgres:17 or ghcr.io/acme/*");
	for (size_t i = 0; !ret && i < names.count; i++) {
		struct image image = divide(names.items[i]);
		__free char *kept = image.text;
		__free char *glob = strcmp(names.items[i], "*") ?
					    spell_pattern(names.items[i], image) :
					    format("%c*", KEY_IMAGE);

		if (strpbrk(image.repository, CAPITALS))
			return fail(error, EINVAL, "an image's name has no capitals");
		ret = boundary_add_pattern(boundary, rule, (struct pattern){ .glob = glob }, error);
	}
	return ret;
}
