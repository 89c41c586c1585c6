#include "probes/exact/carried.h"

#include "probes/exact/kernel.h"
#include "probes/exact/switch.h"

#define PRELOAD "LD_PRELOAD="

enum {
    LONGEST = CARRIED_PRELOAD_BYTES / 2
};

static const char *const NAMES[CARRIED_VARIABLES] = {
    "PASSWATCH_TALLY=", PRELOAD, "PASSWATCH_EVENTS=", "PASSWATCH_HOOKS=", "ASAN_OPTIONS="};
static char carried[CARRIED_VARIABLES][LONGEST];

/* The variable, which is copied to `text`, or the environment's end. */
static char *const *find(char *const *environment, const char *name, char text[LONGEST])
{
    while (*environment && !(careful_copy_text(text, *environment, LONGEST) > strlen(name) &&
                             memcmp(text, name, strlen(name)) == 0))
        environment++;
    return environment;
}

void carried_remember(char *const *environment)
{
    for (int i = 0; i < CARRIED_VARIABLES; i++)
        if (!*find(environment, NAMES[i], carried[i]) || !*carried[0])
            *carried[i] = '\0';
}

static bool has_runtime(const char *preload)
{
    for (size_t rest = strlen(preload); rest >= strlen("/passwatch-"); rest--)
        if (memcmp(preload++, "/passwatch-", strlen("/passwatch-")) == 0)
            return true;
    return false;
}

void carried_add(char **environment, char preload[CARRIED_PRELOAD_BYTES])
{
    for (int i = 0; i < CARRIED_VARIABLES && *carried[0]; i++) {
        char own[LONGEST];
        char **place = (char **)find(environment, NAMES[i], own);
        if (!*place && *carried[i]) {
            place[0] = carried[i];
            place[1] = NULL;
        } else if (*place && strcmp(NAMES[i], PRELOAD) == 0 && *carried[i] && !has_runtime(own)) {
            put_text(put_text(put_text(preload, carried[i]), ":"), own + strlen(PRELOAD));
            *place = preload;
        }
    }
}
