#include "reports/views/report.h"

#include "schema/base/each.h"

Report *report_new(void)
{
    return g_memdup2(&(Report){.findings = findings_new(), .notes = findings_new()},
                     sizeof(Report));
}

void report_free(Report *report)
{
    g_free(report->revision);
    g_free(report->status);
    g_ptr_array_unref(report->findings);
    g_ptr_array_unref(report->notes);
    g_clear_pointer(&report->verdict, verdict_free);
    g_free(report->problem);
    g_free(report);
}

GPtrArray *report_all(const Report *report)
{
    GPtrArray *all = list_borrow(report->findings);
    g_ptr_array_extend(all, report->notes, NULL, NULL);
    return all;
}

const char *report_measured(const Report *report)
{
    const char *merge = report->verdict ? report->verdict->merged.commit : NULL;
    return merge ? merge : report->revision;
}

bool report_has_uncompared(const Report *report)
{
    return report->verdict && report->verdict->uncompared->len > 0;
}

bool report_lacks_fix(const Report *report)
{
    return report->verdict && report->verdict->fix.remainder;
}
