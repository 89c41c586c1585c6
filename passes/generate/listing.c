#include "passes/generate/listing.h"

#include "schema/base/embedded.h"

/* Paragraphs. */
static GStrv blocks_of(ModelFormat format)
{
    return g_strsplit(embedded_text(format == MODEL_ONNX
                                        ? "passes/generate/constructs/onnx.graphs"
                                        : "passes/generate/constructs/circle.graphs"),
                      "\n\n", 0);
}

static const char *skip_comments(const char *block)
{
    while (*block == '#')
        block = strchr(block, '\n') ? strchr(block, '\n') + 1 : "";
    return block;
}

/* The word after `model` or `subgraph`. */
static char *name_of(const char *head)
{
    const char *name = strchr(head, ' ') ? strchr(head, ' ') + 1 : "";
    return g_strndup(name, strcspn(name, " \n"));
}

GStrv listing_lines(ModelFormat format, const char *name)
{
    g_auto(GStrv) blocks = blocks_of(format);
    for (char **block = blocks; *block; block++) {
        const char *head = skip_comments(g_strchomp(*block));
        g_autofree char *own = name_of(head);
        if (g_str_equal(own, name))
            return g_regex_split_simple("\\n +", head, 0, 0);
    }
    return NULL;
}

GStrv listing_models(ModelFormat format)
{
    g_auto(GStrv) blocks = blocks_of(format);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **block = blocks; *block; block++) {
        g_autofree char *name = name_of(skip_comments(*block));
        if (g_str_has_prefix(skip_comments(*block), "model "))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}
