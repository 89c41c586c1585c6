#include "reports/render/words.h"

#include "reports/profiles/nature.h"
#include "reports/render/text.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/revision.h"

#include <math.h>

enum {
    LISTED_OUTPUTS = 20,
    LONGEST_NAME = 80, /* in a headline */
};

/* A pass that keeps less than this part of its cost has stopped working. */
#define IDLE_PART 0.1

char *words_count(guint count, const char *noun)
{
    return g_strdup_printf("%u %s%s", count, noun, count == 1 ? "" : "s");
}

char *words_revision(const char *name)
{
    return g_strdup_printf(revision_is_hash(name) ? SHORT_HASH : "%s", name);
}

char *words_kind(const Finding *finding)
{
    return g_strdelimit(g_strdup(FINDING_KINDS[finding->kind]), "_", ' ');
}

static char *commits_of(const Finding *finding)
{
    g_autofree char *good =
        finding->good && !finding->proven ? words_revision(finding->good) : NULL;
    g_autofree char *bad = words_revision(finding->bad);
    return good ? g_strconcat(good, "..", bad, NULL) : g_steal_pointer(&bad);
}

static char *pass_name(const Change *row)
{
    if (row->threshold == NAMES_ONLY)
        return g_strdup_printf("%s (traced)", row->pass);
    if (row->former_pass)
        return g_strdup_printf("%s (was %s)", row->pass, row->former_pass);
    return g_strdup(*row->pass || !*row->metric ? row->pass : "(total)");
}

/* "cse +25.0% instructions in O2 on a.bc" */
static char *effect_of(const Finding *finding)
{
    FindingView view = finding_view(finding);
    const Change *lead = &view.lead.change;
    if (!view.has_lead)
        return g_strdup("the revision does not build");
    GString *text = g_string_new(NULL);
    g_autofree char *whole = pass_name(lead);
    g_autofree char *pass = text_shorten_name(whole, LONGEST_NAME);
    g_autofree char *model = text_shorten_name(lead->model, LONGEST_NAME);
    g_autofree char *change = text_change(change_fraction(lead));
    g_autofree char *share = text_portion(change_share(lead));
    if (g_str_equal(lead->metric, GROWTH))
        g_string_printf(text, "%s went from n^%.2f to n^%.2f in ", *lead->pass ? pass : "total",
                        lead->before, lead->after);
    else if (*lead->metric && *lead->pass && lead->before == 0 && finding->explanation &&
             finding->explanation->is_new)
        g_string_printf(text, "%s is new in ", pass);
    else if (*lead->metric && *lead->pass && lead->before == 0 && *share)
        g_string_printf(text, "%s adds %s to the %s in ", pass, share, lead->metric);
    else if (*lead->metric)
        g_string_printf(text, "%s %s %s in ", *lead->pass ? pass : "total", change, lead->metric);
    else if (*pass)
        g_string_printf(text, "%s in ", pass);
    g_string_append_printf(text, "%s on %s", lead->pipeline, model);
    g_autofree char *others = words_count(view.other_cases, "more case");
    if (view.other_cases > 0)
        g_string_append_printf(text, " and %s", others);
    if (view.traced_to)
        g_string_append_printf(
            text, ", %s %s", view.cause.pass && !view.cause.is_sure ? "probably from" : "traced to",
            view.traced_to);
    else if (view.decided_by)
        g_string_append_printf(text, ", %s %s", view.cause.is_sure ? "because of" : "probably from",
                               view.decided_by);
    return g_string_free(text, FALSE);
}

char *words_headline(const Finding *finding)
{
    g_autofree char *kind = words_kind(finding);
    g_autofree char *commits = commits_of(finding);
    g_autofree char *effect = effect_of(finding);
    kind[0] = g_ascii_toupper(kind[0]);
    const char *link = finding->proven ? "at" : finding->good ? "in" : "at or before";
    return g_strdup_printf("%s %s %s: %s", kind, link, commits, effect);
}

char *words_state(const Finding *finding)
{
    if (finding->state == FINDING_FIXED && finding->fixed_at) {
        g_autofree char *revision = words_revision(finding->fixed_at);
        return g_strdup_printf("fixed %s %s", finding->fix_proven ? "by" : "as of", revision);
    }
    if (finding->reason)
        return g_strdup_printf("%s: %s", FINDING_STATES[finding->state], finding->reason);
    if (finding->state == FINDING_ACCEPTED || finding->state == FINDING_WITHDRAWN)
        return g_strdup(FINDING_STATES[finding->state]);
    return finding->unfinished ? g_strdup("bisection ran out of time, and goes on") : NULL;
}

const char *words_cause_label(const Finding *finding)
{
    return finding_view(finding).cause.is_sure ? "Cause" : "Probable cause";
}

char *words_cause(const Finding *finding)
{
    const Cause *cause = finding->explanation ? &finding->explanation->cause : NULL;
    if (!cause || !cause->pass || !cause->because)
        return NULL;
    bool has_subject = g_str_has_prefix(cause->because, "it ");
    return g_strconcat(cause->pass, has_subject ? "" : ": ",
                       cause->because + (has_subject ? strlen("it") : 0), NULL);
}

const char *words_message(const Finding *finding)
{
    const Change *lead = finding_lead(finding);
    if (finding->message)
        return finding->message;
    if (finding->kind == FINDING_CHANGED_OUTPUT)
        return lead && *lead->pass && lead->after < IDLE_PART * lead->before
                   ? "The pass has all but stopped working, and the output changed with that."
                   : "Compiling got cheaper, but the output changed too, so an optimisation may be "
                     "lost.";
    if (finding->kind == FINDING_RESTORED)
        return "This undoes an earlier gain, at the old cost, so it is no slowdown.";
    return finding->explanation ? finding->explanation->remark : NULL;
}

static void append_functions(GString *text, const ProfileDifference *profile)
{
    g_autofree char *heading = words_profile(profile);
    if (profile->functions->len > 0)
        g_string_append_printf(text, "\n%s", heading);
    for (guint i = 0; i < MIN(profile->functions->len, TOP_FUNCTIONS); i++) {
        const FunctionChange *function = profile->functions->pdata[i];
        g_autofree char *gain = text_figure(function->after - function->before, profile->metric);
        g_autofree char *place = words_place(function);
        g_autofree char *why = words_factors(function);
        g_string_append_printf(text, "\n+%s in %s%s%s%s%s", gain, function->name,
                               place ? " at " : "", place ? place : "", *why ? ": " : "", why);
    }
    if (profile->nature)
        g_string_append_printf(text, "\n%s", profile_nature_text(profile));
}

char *words_detail(const Finding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *cause = words_cause(finding);
    if (cause)
        g_string_append_printf(text, "\n%s: %s", words_cause_label(finding), cause);
    if (finding_view(finding).unit)
        g_string_append_printf(text, "\n" UNIT_LABEL ": %s", finding_view(finding).unit);
    g_autoptr(GPtrArray) profiles = finding_profiles(finding);
    FOR_EACH (const ProfileDifference, profile, profiles)
        append_functions(text, profile);
    if (words_message(finding))
        g_string_append_printf(text, "\n%s", words_message(finding));
    return text->len ? g_strdup(text->str + 1) : NULL;
}

char *words_reproduce(const Finding *finding)
{
    if (!finding_view(finding).can_be_reproduced)
        return NULL;
    return g_strdup_printf("passwatch repro %" G_GINT64_FORMAT, finding->id);
}

static GString *next_clause(GString *text)
{
    return g_string_append(text, text->len ? ", " : "");
}

char *words_next(const Finding *finding)
{
    if (finding->state != FINDING_OPEN)
        return NULL;
    FindingView view = finding_view(finding);
    g_autofree char *place = view.suspect ? words_place(view.suspect) : NULL;
    g_autofree char *reproduce = words_reproduce(finding);
    GString *text = g_string_new(NULL);
    if (view.suspect) {
        g_autofree char *name = text_shorten_name(place ? place : view.suspect->name, LONGEST_NAME);
        g_string_append_printf(text, "look at %s", name);
    }
    if (finding_is_failure(finding) && !finding->good && finding->origin != ORIGIN_IMPORT)
        g_string_append(text, "no revision is known to work, so check the config");
    if (reproduce)
        g_string_append_printf(next_clause(text), "run \"%s\"", reproduce);
    const char *verb = reproduce ? "or" : text->len ? "or run" : "run";
    if (view.is_kept)
        g_string_append_printf(next_clause(text),
                               "%s \"passwatch accept %" G_GINT64_FORMAT " REASON\" if it is meant",
                               verb, finding->id);
    return g_string_free(text, text->len == 0);
}

char *words_link(const char *url, const Finding *finding)
{
    if (!url || !finding->id)
        return NULL;
    return g_strdup_printf("%s%sfindings/%" G_GINT64_FORMAT, url,
                           g_str_has_suffix(url, "/") ? "" : "/", finding->id);
}

char *words_fix(const Report *report)
{
    Fix fix = report->verdict ? report->verdict->fix : (Fix){0};
    if (!fix.finding)
        return NULL;
    return g_strdup_printf("Finding #%" G_GINT64_FORMAT " is %s%s", fix.finding,
                           fix.remainder ? "not fixed: " : "fixed",
                           fix.remainder ? fix.remainder : "");
}

char *words_compared(guint compared, guint uncompared)
{
    g_autofree char *cases = words_count(compared, "case");
    return uncompared ? g_strdup_printf("%s compared, %u not", cases, uncompared)
                      : g_strconcat(cases, " compared", NULL);
}

char *words_basis(const Verdict *verdict)
{
    if (verdict->basis || !verdict->merged.commit)
        return g_strdup(verdict->basis);
    return g_strdup_printf("The head was merged into " SHORT_HASH ", and that merge, " SHORT_HASH
                           ", was compared with it",
                           verdict->merged.base, verdict->merged.commit);
}

char *words_resolution(const Verdict *verdict)
{
    if (verdict->resolution <= 0)
        return NULL;
    g_autofree char *least = text_portion(verdict->resolution);
    return g_strdup_printf(verdict->noise
                               ? "Noise may hide a slowdown of under %s in a case's total"
                               : "A slowdown of %s in a case's total would have shown",
                           least);
}

/* A few cases that scatter give an interval that says nothing. This is the ratio of its ends. */
#define WIDEST_INTERVAL 2

/* "+0.31% instructions (+0.29% to +0.33%) over 30 cases; 0 better, 28 worse" */
static char *describe_mean(const Mean *mean)
{
    g_autofree char *change = text_change(mean->change);
    g_autofree char *low = text_change(mean->low);
    g_autofree char *high = text_change(mean->high);
    if (mean->cases == 1)
        return g_strdup_printf("%s %s", change, mean->metric);
    g_autofree char *interval = 1 + mean->high < WIDEST_INTERVAL * (1 + mean->low)
                                    ? g_strdup_printf(" (%s to %s)", low, high)
                                    : g_strdup("");
    return g_strdup_printf("%s %s in the mean%s; of %u cases, %u better and %u worse", change,
                           mean->metric, interval, mean->cases, mean->better, mean->worse);
}

GStrv words_means(const Verdict *verdict)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    const char *pipeline = NULL;
    FOR_EACH (const Mean, mean, verdict->means) {
        g_autofree char *figures = describe_mean(mean);
        g_autofree char *line = g_strjoin(": ", mean->pipeline, figures, NULL);
        if (g_strcmp0(pipeline, mean->pipeline) != 0 || mean->better + mean->worse > 0)
            g_strv_builder_add(lines, line);
        pipeline = mean->pipeline;
    }
    return g_strv_builder_end(lines);
}

char *words_outputs(const Verdict *verdict)
{
    guint changed = verdict->outputs_changed->len;
    if (changed == 0 && verdict->outputs_unknown >= verdict->compared)
        return NULL;
    g_autofree char *count = changed ? words_count(changed, "output") : g_strdup("No output");
    return verdict->outputs_unknown ? g_strdup_printf("%s changed, and %u could not be compared",
                                                      count, verdict->outputs_unknown)
                                    : g_strconcat(count, " changed", NULL);
}

char *words_output(const ChangedOutput *output)
{
    return g_strconcat(output->pipeline, " on ", output->model,
                       output->first_pass ? ", first at " : NULL, output->first_pass, NULL);
}

char *words_output_list(const Verdict *verdict)
{
    g_autofree char *sum = words_outputs(verdict);
    if (!sum)
        return NULL;
    GString *text = g_string_new(sum);
    for (guint i = 0; i < MIN(verdict->outputs_changed->len, LISTED_OUTPUTS); i++) {
        g_autofree char *line = words_output(verdict->outputs_changed->pdata[i]);
        g_string_append_printf(text, "%s\n%s", i ? "" : ":", line);
    }
    return g_string_free(text, FALSE);
}

char *words_verdict(const Report *report)
{
    const Verdict *verdict = report->verdict;
    g_autofree char *compared =
        verdict ? words_compared(verdict->compared, verdict->uncompared->len) : NULL;
    GString *text = g_string_new(compared);
    g_string_append(text, compared ? ". " : "");
    if (findings_any_open(report->findings)) {
        g_autofree char *kind = words_kind(report->findings->pdata[0]);
        g_autofree char *effect = effect_of(report->findings->pdata[0]);
        g_string_append_printf(text, "%s: %s", kind, effect);
    } else {
        g_string_append(text, report->problem ? "No verdict: the infrastructure failed"
                                              : "No open regression");
        g_autofree char *outputs = verdict && !report->problem ? words_outputs(verdict) : NULL;
        if (outputs)
            g_string_append_printf(text, ". %s", outputs);
    }
    if (verdict && verdict->basis)
        g_string_append_printf(text, ". %s", verdict->basis);
    return g_string_free(text, FALSE);
}

char *words_profile(const ProfileDifference *profile)
{
    const char *what = *profile->pass                                  ? profile->pass
                       : g_str_has_prefix(profile->metric, RUN_PREFIX) ? "the produced code"
                                                                       : "the compiler";
    g_autofree char *after = text_figure(profile->after, profile->metric);
    if (!profile_has_base(profile))
        return g_strdup_printf("Where %s spends %s %s on %s", what, after,
                               metric_base(profile->metric), profile->model);
    g_autofree char *before = text_figure(profile->before, profile->metric);
    return g_strdup_printf("Where %s gained on %s (%s → %s %s)", what, profile->model, before,
                           after, metric_base(profile->metric));
}

static void append_factor(GString *text, double factor, const char *times, const char *more)
{
    if (factor >= 1.95)
        g_string_append_printf(text, "%.*f times as %s", factor < 9.95, factor, times);
    else
        g_string_append_printf(text, "%.*f%% %s", factor < 1.0995, (factor - 1) * 100, more);
}

char *words_factors(const FunctionChange *function)
{
    Factors factors = function_factors(function);
    GString *text = g_string_new(factors.is_new ? "new" : "");
    if (factors.calls > 1)
        append_factor(g_string_append(text, "called "), factors.calls, "often", "more often");
    if (function->caller && (factors.is_new || factors.calls > 1))
        g_string_append_printf(text, "%s by %s", factors.is_new ? ", called" : "",
                               function->caller);
    if (factors.each_call > 1)
        append_factor(g_string_append(next_clause(text), "each call is "), factors.each_call,
                      "dear", "dearer");
    if (function->library)
        g_string_append_printf(next_clause(text), "much of it in %s", function->library);
    return g_string_free(text, FALSE);
}

char *words_place(const FunctionChange *function)
{
    return function->file ? g_strdup_printf("%s:%d", function->file, function->line) : NULL;
}

const char *words_touch(const FunctionChange *function)
{
    return function->is_touched ? "changed line" : function->is_edited ? "changed function" : NULL;
}

GStrv words_series(const Change *row)
{
    bool has_figures = *row->metric && row->threshold != NAMES_ONLY;
    char *cells[] = {
        g_strdup(row->pipeline),
        g_strdup(row->model),
        pass_name(row),
        g_strdup(has_figures ? row->metric : ""),
        has_figures ? text_figure(row->before, row->metric) : g_strdup(""),
        has_figures ? text_figure(row->after, row->metric) : g_strdup(""),
        has_figures ? text_change(change_fraction(row)) : g_strdup(""),
        has_figures ? text_portion(row->margin / row->before) : g_strdup(""),
        has_figures && *row->pass && !isnan(row->total) ? text_change(change_share(row))
                                                        : g_strdup(""),
        NULL,
    };
    return g_memdup2((gpointer)cells, sizeof cells);
}
