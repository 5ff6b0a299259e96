/* The protocol of exec credential plugins. */
#ifndef MIDWATCH_KUBE_PLUGIN_H
#define MIDWATCH_KUBE_PLUGIN_H

#include "midwatch/base/child.h"
#include "midwatch/kube/login.h"

/* Fills in the arguments and environment of `spec`. */
void plugin_command(struct arena *arena, const struct doc *exec, struct child_spec *spec);

/* Reads what the plugin printed. *expires is 0 for a credential that does not say. */
bool plugin_read(struct arena *arena, const struct doc *exec, const struct child_result *result,
                 struct credential *credential, int64_t *expires, struct error *error);

#endif
