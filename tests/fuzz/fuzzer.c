/* libFuzzer's entry points, for the target that $FUZZ_TARGET names. */
#include "targets.h"

#include "midwatch/base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct target *choose_target(void)
{
    for (const struct target *target = targets; target->name != NULL; target++) {
        if (text_is(target->name, text_or(getenv("FUZZ_TARGET"), "")))
            return target;
    }
    fputs("FUZZ_TARGET must name a folder of tests/fuzz/corpus\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const struct target *target;
    if (target == NULL) {
        target = choose_target();
        targets_set_up();
        atexit(targets_tear_down);
    }
    target_run(target, bytes, size);
    return 0;
}
