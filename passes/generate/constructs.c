#include "passes/generate/constructs.h"

#include "passes/generate/folder.h"
#include "passes/generate/listing.h"
#include "schema/base/embedded.h"
#include "schema/base/files.h"

#define FOLDER "passes/generate/constructs/"

GStrv constructs_names(ModelFormat format)
{
    if (format != MODEL_RELAX && format != MODEL_RELAY)
        return listing_models(format);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const EmbeddedFile *file = EMBEDDED_FILES; file->path; file++) {
        const char *extension = files_extension(file->path);
        if (!g_str_has_prefix(file->path, FOLDER) ||
            !g_str_equal(extension + 1, folder_format_name(format)))
            continue;
        const char *stem = file->path + strlen(FOLDER);
        g_autofree char *name = g_strndup(stem, strlen(stem) - strlen(extension));
        g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

const char *constructs_text(ModelFormat format, const char *name)
{
    g_autofree char *path = g_strconcat(FOLDER, name, ".", folder_format_name(format), NULL);
    return embedded_text(path);
}
