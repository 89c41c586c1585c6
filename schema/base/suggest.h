/* "Did you mean ...?" */
#pragma once

/* The candidate that `word` most likely misspells, ignoring case; NULL when none is close. */
const char *suggest_nearest(const char *word, const char *const *candidates);
/* "did you mean X?" or "choose from A, B, C", to be freed. */
char *suggest_advice(const char *word, const char *const *candidates);
