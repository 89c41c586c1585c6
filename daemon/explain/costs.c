/* Memory, and time that instructions do not explain, are profiled by sampling native runs. */
#include "daemon/explain/subject.h"

#include "reports/render/text.h"
#include "schema/metric.h"

/* A profile explains a change if it shows this part of it. */
#define TELLING_PART 0.25

static ProfileDifference *sample(const Subject *subject, Change row, const char *metric)
{
    ProfiledPair pair = subject->pair;
    pair.is_sampled = true;
    row.metric = (char *)metric;
    g_autoptr(GError) error = NULL;
    ProfileDifference *profile = profile_pair(&pair, subject->item, &row, &error);
    if (error)
        explainer_say(subject->explainer, "There is no profile: %s", error->message);
    return profile;
}

/* 0 for an event that no PMU counted. */
static double total_at(const Subject *subject, int side, const char *event)
{
    g_autoptr(CaseResult) result = subject_result(subject, side, TOTAL, event);
    const Series *total = result ? case_result_find(result, TOTAL, event) : NULL;
    return total ? series_mean(total) : 0;
}

static char *describe_events(const Subject *subject)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char **event = (const char *[]){"cycles", "cache_misses", "branch_misses", NULL};
         *event; event++) {
        double before = total_at(subject, BEFORE, *event);
        double after = total_at(subject, AFTER, *event);
        g_autofree char *change = text_change(after / before - 1);
        if (before > 0 && after > 0)
            g_string_append_printf(text, ", %s %s", *event, change);
    }
    return text->len ? g_strdup_printf("In the whole compile:%s.", text->str + 1) : NULL;
}

/* Memory that no allocation accounts for shows where it is first touched. */
void explain_by_samples(Subject *subject, const Change *row)
{
    bool is_of_run = g_str_has_prefix(row->metric, RUN_PREFIX);
    g_autoptr(ProfileDifference) profile = sample(subject, *row, row->metric);
    if (profile && g_str_has_suffix(row->metric, PEAK_MEMORY) &&
        profile->after - profile->before < TELLING_PART * change_delta(row)) {
        profile_difference_free(profile);
        profile = sample(subject, *row, is_of_run ? RUN_PREFIX PAGE_FAULTS : PAGE_FAULTS);
    }
    g_clear_pointer(&subject->profile, profile_difference_free);
    if (profile && profile->after > profile->before)
        subject->profile = g_steal_pointer(&profile);
    if (metric_find(row->metric)->unit == UNIT_SECONDS && !is_of_run)
        subject->explanation->remark = describe_events(subject);
}

bool instructions_explain(const ProfileDifference *profile, const Change *row)
{
    return profile && profile->after - profile->before >
                          TELLING_PART * profile->before * MIN(change_fraction(row), 1);
}
