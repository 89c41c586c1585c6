/* The sites that the rules have led to so far, as the exchange takes them. */
#pragma once

#include "probes/hooks/rule.h"

#define NO_RULE G_MAXUINT

/* What became of a rule, in all runs so far. */
typedef struct {
    bool is_found;
    bool is_end_found; /* its `until` */
    bool is_hooked;
    bool is_reached;
    GPtrArray *remarks; /* why one of its functions has no row of its own */
} RuleReport;

typedef struct {
    const GPtrArray *rules;
    RuleReport *reports;
    bool has_plugin;
    bool can_watch;      /* the translator counts, so a site needs no jump */
    GArray *all;         /* Site */
    GArray *site_rules;  /* the index of each one's rule */
    GArray *stretches;   /* Stretch */
    GArray *class_names; /* ClassName */
    GString *texts;
    GHashTable *text_offsets;
} Sites;

void sites_open(Sites *sites, const GPtrArray *rules, bool can_watch, bool has_plugin);
void sites_close(Sites *sites);
/* Whether they are more than the exchange holds. */
bool sites_are_too_many(const Sites *sites);

/* Where the text is among `texts`. */
guint32 sites_text(Sites *sites, const char *text);
/* A site of the rule for the function `name`, without a place. */
Site sites_draft(Sites *sites, const HookRule *rule, const char *name);
/* Gives its index. */
guint sites_add(Sites *sites, Site site, guint rule);
G_GNUC_PRINTF(3, 4) void sites_remark(Sites *sites, guint rule, const char *format, ...);
