/* A view of the dashboard as the text of one file. */
#pragma once

#include "daemon/queries/answers.h"

typedef enum {
    REPORT_MARKDOWN,
    REPORT_HTML,
    REPORT_JSON,
} ReportFormat;

/* The revisions are as people name them. `pipeline` and `metric` may be NULL. */
char *report_comparison(const Project *project, const char *base, const char *head,
                        const char *pipeline, const char *metric, ReportFormat format,
                        GError **error);
char *report_summary(const Project *project, int days, ReportFormat format);
