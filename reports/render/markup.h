/* The former entry points of markdown.h and ci.h, for lists of findings. */
#pragma once

#include "reports/render/ci.h"
#include "reports/render/json.h"
#include "reports/render/markdown.h"
#include "reports/render/words.h"

#define markup_link words_link
#define AS_REPORT(list, hash, cause)                                                               \
    (&(Report){.revision = (char *)(hash),                                                         \
               .findings = (list),                                                                 \
               .notes = &(GPtrArray){0},                                                           \
               .problem = (char *)(cause)})
#define markup_markdown(hash, list, cause, url) markdown_verdict(AS_REPORT(list, hash, cause), url)
#define markup_slack(heading, list, cause, url)                                                    \
    markdown_for_slack(heading, AS_REPORT(list, NULL, cause), url)
#define markup_annotations(list) annotations_of(AS_REPORT(list, NULL, NULL))
#define markup_junit(cases, list, cause) junit_of(AS_REPORT(list, NULL, cause), cases)

static inline GPtrArray *findings_from_json(json_t *list)
{
    g_autoptr(json_t) payload = json_pack("{sO}", "findings", list);
    g_autoptr(Report) report = report_from_alert(payload);
    return g_ptr_array_ref(report->findings);
}
