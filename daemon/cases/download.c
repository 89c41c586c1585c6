#include "daemon/cases/download.h"

#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

#include <curl/curl.h>
#include <glib/gstdio.h>

#define LARGEST_DOWNLOAD ((curl_off_t)64 << 30)
#define SILENT_SECONDS 300L
#define MOST_REDIRECTS 10L

static int should_stop(void *data G_GNUC_UNUSED, curl_off_t expected G_GNUC_UNUSED,
                       curl_off_t received, curl_off_t to_send G_GNUC_UNUSED,
                       curl_off_t sent G_GNUC_UNUSED)
{
    return received > LARGEST_DOWNLOAD || !supervise_may_go_on(NULL);
}

static bool fetch(const CorpusEntry *entry, const char *path, GError **error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return files_fail(error, "create", path);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, entry->url.value);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "passwatch/" PASSWATCH_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, LARGEST_DOWNLOAD);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, should_stop);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, file);
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    if (fclose(file) != 0)
        return files_fail(error, "write", path);
    if (code == CURLE_HTTP_RETURNED_ERROR)
        return fail(error, ERROR_INFRASTRUCTURE, "%s: cannot fetch the model: HTTP status %ld",
                    entry->place, status);
    return supervise_may_go_on(error) &&
           (code == CURLE_OK || fail(error, ERROR_INFRASTRUCTURE, "%s: cannot fetch the model: %s",
                                     entry->place, curl_easy_strerror(code)));
}

static bool has_checksum(const CorpusEntry *entry, const char *path, GError **error)
{
    g_autofree char *digest = files_digest(path, error);
    return digest && (g_ascii_strcasecmp(digest, entry->sha256) == 0 ||
                      fail(error, ERROR_INPUT, "%s: what the address gave has the sha256 %s",
                           entry->place, digest));
}

const CorpusEntry *download_entry(const Config *config, const char *model)
{
    FOR_EACH (const CorpusEntry, entry, config->corpus)
        if (entry->sha256 && g_str_equal(entry->pattern, model))
            return entry;
    return NULL;
}

bool download_model(const Config *config, const CorpusEntry *entry, GError **error)
{
    g_autofree char *path = g_build_filename(config->directory, entry->pattern, NULL);
    if (has_checksum(entry, path, NULL))
        return true;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *partial = g_strdup_printf("%s.%d", path, getpid());
    fprintf(stderr, "Fetching %s\n", entry->pattern);
    bool is_done = secret_require(&entry->url, error) && files_make_folder(folder, error) &&
                   fetch(entry, partial, error) && has_checksum(entry, partial, error) &&
                   (g_rename(partial, path) == 0 || files_fail(error, "create", path));
    g_remove(partial);
    return is_done;
}
