#include "reports/render/web/data.h"

#include "reports/render/words.h"
#include "schema/base/each.h"

#include <math.h>

/* A size that differs by less than this part has no colour. */
#define SAME_SIZE 0.005

static json_t *data_of_sizes(const SizeCurve *curve, const char *cause)
{
    if (!curve->measure)
        return json_null();
    double largest = 1;
    const SizePoint *made = NULL;
    double highest = 0;
    double former = 1;
    FOR_EACH (const SizePoint, point, curve->points) {
        double ratio = (point->after + 1) / (point->before + 1);
        largest = fmax(largest, fmax(point->before, point->after));
        if (g_strcmp0(point->pass, cause) == 0 && ratio / former > highest) {
            made = point;
            highest = ratio / former;
        }
        former = ratio;
    }
    json_t *points = json_array();
    FOR_EACH (const SizePoint, point, curve->points) {
        double change = point->after / point->before - 1;
        json_array_append_new(
            points, json_pack("{so so so so ss sb sf sf}", "pass", json_text(point->pass), "before",
                              json_figure(point->before), "after", json_figure(point->after),
                              "change", json_figure(change), "tone",
                              change > SAME_SIZE    ? "slower"
                              : change < -SAME_SIZE ? "faster"
                                                    : "quiet",
                              "is_cause", point == made, "old_width",
                              100 * fmax(point->before, 0) / largest, "new_width",
                              100 * fmax(point->after, 0) / largest));
    }
    return json_pack("{so so so}", "measure", json_text(curve->measure), "function",
                     json_text(curve->unit), "points", points);
}

json_t *data_of_cause(const Finding *finding)
{
    const Explanation *explanation = finding->explanation;
    if (!explanation)
        return json_null();
    g_autofree char *sentence = words_cause(finding);
    return json_pack("{ss so so so}", "label", words_cause_label(finding), "sentence",
                     json_text(sentence), "unit", json_text(explanation->unit), "sizes",
                     data_of_sizes(&explanation->sizes, explanation->cause.pass));
}

static const char *kind_of_line(const char *line)
{
    return g_str_has_prefix(line, "diff ") ? "file"
           : *line == '@'                  ? "hunk"
           : *line == '+'                  ? "added"
           : *line == '-'                  ? "removed"
                                           : "kept";
}

json_t *data_of_diff(const char *diff)
{
    g_auto(GStrv) lines = g_strsplit_set(diff ? diff : "", "\n", -1);
    json_t *list = json_array();
    bool is_in_header = false;
    for (char **line = lines; *line && **line; line++) {
        const char *kind = kind_of_line(*line);
        is_in_header = g_str_equal(kind, "file") || (is_in_header && **line != '@');
        bool repeats_name = g_str_has_prefix(*line, "index ") || **line == '+' || **line == '-';
        const char *name = g_str_equal(kind, "file") ? g_strrstr(*line, " b/") : NULL;
        if (!is_in_header || !repeats_name)
            json_array_append_new(list, json_pack("{ss so}", "kind", kind, "text",
                                                  json_text(name ? name + strlen(" b/") : *line)));
    }
    return list;
}
