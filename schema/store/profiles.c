#include "schema/store/profiles.h"

#include "schema/store/query.h"

/* Takes `json`. */
static char *text_of(json_t *json)
{
    g_autoptr(json_t) own = json;
    return json_to_text(own);
}

void store_set_explanation(Store *store, const Finding *finding, const ProfileDifference *profile,
                           const Explanation *explanation)
{
    g_autofree char *functions = profile ? text_of(profile_difference_to_json(profile)) : NULL;
    g_autofree char *frames = profile ? text_of(profile_frames_to_json(profile)) : NULL;
    g_autofree char *facts = text_of(explanation_to_json(explanation));
    query_integer(store, "set_explanation", "issssss", finding->id, finding->good, finding->bad,
                  functions, frames, facts, explanation->output_diff);
}

bool store_was_explained(Store *store, const Finding *finding)
{
    return query_integer(store, "was_explained", "iss", finding->id, finding->good, finding->bad);
}

static json_t *column_json(sqlite3_stmt *row, int column)
{
    return column_text(row, column) ? json_loads(column_text(row, column), 0, NULL) : NULL;
}

void store_read_explanation(Store *store, Finding *finding)
{
    sqlite3_stmt *row = query_rows(store, "explanation", "i", finding->id);
    while (query_next(store, row)) {
        g_autoptr(json_t) functions = column_json(row, 0);
        g_autoptr(json_t) facts = column_json(row, 1);
        finding->profile = profile_difference_from_json(functions);
        finding->explanation = explanation_from_json(facts);
    }
}

void store_read_details(Store *store, const Finding *finding)
{
    sqlite3_stmt *row = query_rows(store, "explanation_details", "i", finding->id);
    while (query_next(store, row)) {
        g_autoptr(json_t) frames = column_json(row, 0);
        if (finding->profile)
            profile_frames_from_json(finding->profile, frames);
        if (finding->explanation && !finding->explanation->output_diff)
            finding->explanation->output_diff = column_copy(row, 1);
    }
}
