#include "schema/formats/order.h"

#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/formats/number.h"

#include <math.h>
#include <string.h>

#define LARGEST_EXACT_INTEGER 0x1p53
#define MONTHS 12
/* Two digits make a year only after slashes: 1.2.10 is a version. */
#define YEAR_LAST_DATE "^(\\d\\d?)[./-](\\d\\d?)(?:[.-](?=\\d{4})|/)(\\d{4}|\\d\\d)\\b(.*)"

static int compare_numbers(gconstpointer left, gconstpointer right)
{
    const TimelineRevision *a = *(TimelineRevision *const *)left;
    const TimelineRevision *b = *(TimelineRevision *const *)right;
    return (a->number > b->number) - (a->number < b->number);
}

/* `keys` holds a text for each position, in which runs of digits compare as numbers. */
static int compare_keys(gconstpointer left, gconstpointer right, gpointer keys)
{
    const TimelineRevision *a = *(TimelineRevision *const *)left;
    const TimelineRevision *b = *(TimelineRevision *const *)right;
    return strverscmp(((char **)keys)[a->position], ((char **)keys)[b->position]);
}

/* As in 1.10, which comes after 1.9. */
static bool looks_like_version(const char *name)
{
    return strchr(name, '.') && g_str_has_suffix(name, "0") && !g_str_has_suffix(name, ".0");
}

static bool read_numbers(GPtrArray *revisions, char mark, bool only_whole)
{
    FOR_EACH (TimelineRevision, revision, revisions) {
        double number = number_parse(revision->name, mark);
        if (!(fabs(number) <= LARGEST_EXACT_INTEGER) ||
            (number != floor(number) && (only_whole || looks_like_version(revision->name))))
            return false;
        revision->number = number;
    }
    return true;
}

/* Whole numbers are tried first, which makes 1,001 and 1.001 the index after 1000. */
static bool order_numbers(GPtrArray *revisions)
{
    bool are_numbers = read_numbers(revisions, '.', true) || read_numbers(revisions, ',', true) ||
                       read_numbers(revisions, '.', false) || read_numbers(revisions, ',', false);
    FOR_EACH (TimelineRevision, revision, revisions) {
        if (!are_numbers) {
            revision->number = NAN;
        } else if (revision->name[strspn(revision->name, "0123456789")]) {
            g_free(revision->name);
            revision->name = number_text(revision->number);
        }
    }
    if (are_numbers)
        g_ptr_array_sort(revisions, compare_numbers);
    return are_numbers;
}

/* Year-first keys for dates whose month is their field number `month`; NULL if they are not. */
static GStrv date_keys(const GPtrArray *revisions, int month)
{
    g_autoptr(GRegex) date = g_regex_new(YEAR_LAST_DATE, 0, 0, NULL);
    g_auto(GStrv) keys = g_new0(char *, revisions->len + 1);
    FOR_EACH (const TimelineRevision, revision, revisions) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(date, revision->name, 0, &match))
            return NULL;
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        if (g_ascii_strtoull(fields[month], NULL, 10) > MONTHS)
            return NULL;
        keys[revision->position] =
            g_strjoin("-", fields[3], fields[month], fields[3 - month], fields[4], NULL);
    }
    return g_steal_pointer(&keys);
}

static bool differ_only_in_numbers(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789.");
        b += strspn(b, "0123456789.");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* The names themselves where they follow one pattern, as r99 and r100 or ISO dates; else NULL. */
static GStrv pattern_keys(const GPtrArray *revisions)
{
    const TimelineRevision *first = revisions->pdata[0];
    g_auto(GStrv) keys = g_new0(char *, revisions->len + 1);
    FOR_EACH (const TimelineRevision, revision, revisions) {
        if (!differ_only_in_numbers(first->name, revision->name))
            return NULL;
        keys[revision->position] = g_strdup(revision->name);
    }
    return g_steal_pointer(&keys);
}

typedef struct {
    GSList *earlier; /* Sample: the rows that come right before this revision in some series */
    bool is_open;
    bool is_placed;
} Vertex;

static void link_rows(const Timeline *timeline, Vertex *nodes)
{
    g_autofree Sample **latest = g_new0(Sample *, timeline->series_count);
    g_autofree gint64 *pairs = g_new(gint64, timeline->samples->len);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < timeline->samples->len; i++) {
        Sample *sample = &g_array_index(timeline->samples, Sample, i);
        guint series = sample->series;
        Vertex *node = &nodes[sample->revision->position];
        pairs[i] = (gint64)series * timeline->revisions->len + sample->revision->position;
        if (!g_hash_table_add(seen, &pairs[i]))
            continue;
        if (latest[series])
            node->earlier = g_slist_prepend(node->earlier, latest[series]);
        latest[series] = sample;
    }
}

/* A topological sort, because a series may lack revisions that a later one has. */
static bool order_by_rows(Timeline *timeline, GError **error)
{
    GPtrArray *revisions = timeline->revisions;
    g_autofree Vertex *nodes = g_new0(Vertex, revisions->len);
    link_rows(timeline, nodes);
    GQueue pending = G_QUEUE_INIT;
    FOR_EACH (TimelineRevision, revision, revisions)
        g_queue_push_tail(&pending, revision);
    const Sample *conflict = NULL;
    for (guint placed = 0; pending.head;) {
        TimelineRevision *revision = g_queue_peek_head(&pending);
        Vertex *node = &nodes[revision->position];
        node->is_open = node->earlier != NULL;
        if (node->earlier) {
            const Sample *earlier = node->earlier->data;
            node->earlier = g_slist_delete_link(node->earlier, node->earlier);
            if (nodes[earlier->revision->position].is_open)
                conflict = earlier;
            else
                g_queue_push_head(&pending, earlier->revision);
            continue;
        }
        g_queue_pop_head(&pending);
        if (!node->is_placed)
            revisions->pdata[placed++] = revision;
        node->is_placed = true;
    }
    return !conflict ||
           fail(error, ERROR_INPUT,
                "line %u: the series disagree on where \"%s\" comes; sort the rows oldest first, "
                "or use numbers or dates",
                sheet_line(timeline->sheet, conflict->row), conflict->revision->name);
}

static bool order_names(Timeline *timeline, GError **error)
{
    GPtrArray *revisions = timeline->revisions;
    g_auto(GStrv) month_first = date_keys(revisions, 1);
    g_auto(GStrv) day_first = date_keys(revisions, 2);
    const Sample *first = &g_array_index(timeline->samples, Sample, 0);
    /* Dates with points start with the day. */
    bool has_points = first->revision->name[strspn(first->revision->name, "0123456789")] == '.';
    if (month_first && day_first && !has_points && revisions->len > 1)
        return fail(error, ERROR_INPUT,
                    "line %u: \"%s\" may start with the day or the month; write dates as "
                    "YYYY-MM-DD",
                    sheet_line(timeline->sheet, first->row), first->revision->name);
    g_auto(GStrv) names = pattern_keys(revisions);
    if (!names)
        return order_by_rows(timeline, error);
    GStrv dates = day_first ? day_first : month_first;
    g_ptr_array_sort_with_data(revisions, compare_keys, dates ? dates : names);
    return true;
}

bool order_revisions(Timeline *timeline, GError **error)
{
    /* A revision such as 12e3456 is a hash, so only an index is read as a number. */
    bool is_index = g_str_equal(timeline->sheet->headings[COLUMN_REVISION], "index");
    if (!(is_index && order_numbers(timeline->revisions)) && !order_names(timeline, error))
        return false;
    const TimelineRevision *previous = NULL;
    guint position = 0;
    FOR_EACH (TimelineRevision, revision, timeline->revisions) {
        position += previous && !g_str_equal(previous->name, revision->name);
        revision->position = position;
        previous = revision;
    }
    return true;
}
