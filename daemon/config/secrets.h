/* Secrets, and keeping them out of everything that passwatch stores, shows or starts. */
#pragma once

#include "daemon/config/yaml.h"

typedef struct {
    char *value;   /* NULL when it is not configured, or not to be had */
    char *missing; /* why it is not to be had, or NULL */
    char *file;    /* where it is from, or NULL */
} Secret;

/* Every secret of a config. */
typedef struct {
    GPtrArray *values;
    GPtrArray *variables;
    GPtrArray *files;
    GPtrArray *others; /* the variables of the other configs in its folder */
} Vault;

/* Secret, from `{env: NAME}` or `{file: PATH}`. Both need the Config as the Yaml's context. */
ReadValue read_secret;
/* Secret, which may also be written out. Credentials in it are secret either way. */
ReadValue read_address;
void secret_clear(Secret *secret);
/* Its value now: a file is read again, since tokens are rotated. NULL when it has none. */
char *secret_read(const Secret *secret);
bool secret_is_configured(const Secret *secret);
/* Fails when it is configured but not to be had. Only what needs a secret should ask. */
bool secret_require(const Secret *secret, GError **error);
/* In constant time. False when the secret has no value. */
bool secret_matches(const char *secret, const char *offered);

/* The "user:password" of an HTTP address, or NULL. The user alone is often a token. */
char *address_credentials(const char *url);
/* `url` without the user and password in it. */
char *address_without_credentials(const char *url);

Vault vault_new(void);
void vault_clear(Vault *vault);
void vault_add(Vault *vault, const char *value);
char *vault_mask(const Vault *vault, const char *text);
/* This process's environment without the variables that hold a secret. */
GStrv vault_clean_environment(const Vault *vault);
