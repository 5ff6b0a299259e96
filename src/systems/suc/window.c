/* A Plan's maintenance window. */
#include "suc.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* "15:04", "15:04:05", "03:04pm", "15" or "3pm", as seconds since midnight. */
static int64_t time_of_day(const char *text)
{
    static const int64_t units[] = {HOUR, MINUTE, 1};
    int64_t seconds = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        char *end = NULL;
        seconds += strtol(text, &end, 10) % 60 * units[i];
        text = end;
        if (*text != ':')
            break;
        text++;
    }
    int64_t noon = DAY / 2;
    if (strcasecmp(text, "am") == 0 || strcasecmp(text, "pm") == 0)
        seconds = seconds % noon + (strcasecmp(text, "pm") == 0 ? noon : 0);
    return seconds;
}

/* The C library converts to one zone only, that of the environment. */
static struct tm in_zone(int64_t now, const char *zone)
{
    time_t seconds = (time_t)now;
    struct tm parts = {0};
    if (text_is_any(zone, "|UTC|Local") || *zone == '/' || *zone == ':' || text_has(zone, "..")) {
        gmtime_r(&seconds, &parts);
        return parts;
    }

    const char *own = getenv("TZ");
    char *saved = own != NULL ? memory_copy_text(own) : NULL;
    setenv("TZ", zone, 1);
    tzset();
    localtime_r(&seconds, &parts);
    if (saved != NULL)
        setenv("TZ", saved, 1);
    else
        unsetenv("TZ");
    tzset();
    free(saved);
    return parts;
}

static bool lists_day(const struct doc *window, int weekday)
{
    static const char *const names[] = {"su", "mo", "tu", "we", "th", "fr", "sa"};
    DOC_EACH (day, doc_at(window, "days")) {
        if (doc_integer(day, "", -1) == weekday ||
            strncasecmp(doc_value(day), names[weekday], 2) == 0)
            return true;
    }
    return false;
}

bool window_is_open(const struct doc *window, int64_t now, int64_t *closes)
{
    struct tm local = in_zone(now, doc_text(window, "timeZone"));
    int64_t today = (int64_t)local.tm_hour * HOUR + (int64_t)local.tm_min * MINUTE + local.tm_sec;
    int64_t start = time_of_day(doc_text(window, "startTime"));
    int64_t end = time_of_day(doc_text(window, "endTime"));
    bool in_hours = start <= end ? today >= start && today <= end : today >= start || today <= end;
    if (!in_hours || !lists_day(window, local.tm_wday))
        return false;

    /* It is the present day that must be listed, so a window over midnight may end there. */
    *closes = now + end - today;
    if (today > end)
        *closes = now + DAY - today + (lists_day(window, (local.tm_wday + 1) % 7) ? end : 0);
    return true;
}
