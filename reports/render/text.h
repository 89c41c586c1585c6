/* Figures and foreign text, made fit for people to read. Every result is the caller's to free. */
#pragma once

#include <glib.h>

/* "2.44 G", "13.2 ms", "81.0 MiB" or "n^1.98", by the metric's unit. */
char *text_figure(double value, const char *metric);
/* "+25.0%" for 0.25. */
char *text_change(double fraction);
/* "25.0%", without the sign; "" for what is not finite. */
char *text_portion(double fraction);
/* "2027-01-02 08:00 UTC" */
char *text_time(gint64 unix_seconds);
/* Valid UTF-8 with no control character, so that it cannot steer a terminal. */
char *text_one_line(const char *text);
/* The same, but line breaks stay. */
char *text_lines(const char *text);
/* At most `characters` long, ending in an ellipsis when cut. */
char *text_shorten(const char *text, glong characters);
/* The same, in one line, for a function or a path. Its end says most, so template arguments go
 * first, and then its start. */
char *text_shorten_name(const char *name, glong characters);
/* As many of its first lines as people read on a page, and then one that says how many are left. */
char *text_first_lines(const char *text);
/* The first line, and as many whole lines from the end as fit in about `characters`. */
char *text_keep_end(const char *text, glong characters);
