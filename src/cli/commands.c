/* What can be typed. These names are public: add to them, but never rename one. */
#include "cli.h"

#define AT(field) offsetof(struct invocation, field)
#define KUBECONFIG(field) AT(options.live.kubeconfig.field)

const struct flag flags[] = {
    {"context", 0, FLAG_LIST, KUBECONFIG(contexts), "cluster", "NAME",
     "a kubeconfig context, or a glob; repeat for more"},
    {"all-contexts", 0, FLAG_SWITCH, KUBECONFIG(all_contexts), "cluster", NULL,
     "every context in the kubeconfig"},
    {"kubeconfig", 0, FLAG_TEXT, KUBECONFIG(path), "cluster", "FILE",
     "in place of $KUBECONFIG or ~/.kube/config"},
    {"namespace", 'n', FLAG_LIST, AT(options.namespaces), "cluster", "NS",
     "look for rollouts only here; repeat for more"},
    {"all-namespaces", 'A', FLAG_SWITCH, AT(all_namespaces), "cluster", NULL, NULL},
    {"as", 0, FLAG_TEXT, KUBECONFIG(as_user), "cluster", "USER", "impersonate this user"},
    {"as-group", 0, FLAG_LIST, KUBECONFIG(as_groups), "cluster", "GROUP",
     "impersonate this group; repeat for more"},
    {"debug-log", 0, FLAG_TEXT, AT(options.live.debug_log), "cluster", "FILE",
     "note requests and outcomes, without credentials"},
    {"read-only", 0, FLAG_SWITCH, AT(options.read_only), "cluster", NULL,
     "preview actions, and run none"},
    {"readonly", 0, FLAG_SWITCH, AT(options.read_only), "cluster", NULL, NULL},
    {"from", 0, FLAG_LIST, AT(options.from), "dump", "PATH",
     "read a folder, archive, file or - in place of a cluster"},
    {"demo", 0, FLAG_SWITCH, AT(options.demo), "dump", NULL, "open the built-in incident"},
    {"now", 0, FLAG_TEXT, AT(now), "dump", "TIME", "set the clock (RFC 3339)"},
    {"preflight", 0, FLAG_SWITCH, AT(options.preflight), "forecast", NULL,
     "also predict what will block pending rollouts"},
    {"plan", 0, FLAG_LIST, AT(options.plan_files), "forecast", "FILE",
     "preflight a Plan that has not been applied"},
    {"windows-build", 0, FLAG_TEXT, AT(options.windows_build), "forecast", "VERSION",
     "try running images against this host version"},
    {"until", 0, FLAG_TEXT, AT(until), "console", "TIME",
     "when the window closes: 04:00 (local), 90m or RFC 3339"},
    {"theme", 0, FLAG_TEXT, AT(theme), "console", "NAME",
     "dark, light, high-contrast, colour-blind, mono or your own"},
    {"output", 'o', FLAG_TEXT, AT(output), "", "FORMAT", "text or json"},
    {"timeout", 0, FLAG_TEXT, AT(timeout), "", "DURATION", "how long to wait, as 90s or 10m"},
    {"node", 0, FLAG_TEXT, AT(node), "order", "NAME",
     "the node, for an action on one node of a Plan"},
    {"all", 0, FLAG_SWITCH, AT(all), "order", NULL,
     "with pause: every running rollout in the first context"},
    {"filename", 'f', FLAG_TEXT, AT(file), "order", "FILE",
     "with edit-plan: the edited Plan, in place of an editor"},
    {"manifest", 0, FLAG_LIST, AT(manifests), "order", "NAME",
     "with skip files: the manifest (rke2-multus.yaml)"},
    {"image", 0, FLAG_TEXT, AT(image), "order", "IMAGE", "with skip files: an image that has sh"},
    {"dry-run", 0, FLAG_SWITCH, AT(dry_run), "write", NULL,
     "show what would be done, and change nothing"},
    {"yes", 'y', FLAG_SWITCH, AT(yes), "write", NULL, "do not ask"},
    {"confirm", 0, FLAG_TEXT, AT(confirm), "write", "CONTEXT",
     "needed beside --yes on a protected context"},
    {"help", 'h', FLAG_SWITCH, AT(help), "always", NULL, "show this help"},
    {"version", 0, FLAG_SWITCH, AT(version), "always", NULL, "show the version"},
    {0},
};

const struct command commands[] = {
    {
        .name = "",
        .operands = "",
        .summary = "watch upgrades in the console, and fix those that are stuck",
        .flags = "@cluster @dump @forecast @console",
        .examples =
            "--demo\tlook around without a cluster\n"
            "--context prod --context local --until 04:00\ta cluster and its Rancher, in a window\n"
            "--from support-bundle.zip\tthe same console on a dump",
    },
    {
        .name = "check",
        .operands = "",
        .summary = "print rollouts and findings once; exit 1 on an error, 3 if something is unseen",
        .flags = "@cluster @dump @forecast output timeout",
        .examples = "check --all-contexts\tevery cluster\n"
                    "check --preflight --plan plan.yaml\twhat would block this Plan\n"
                    "check --from must-gather.local.123 -o json\ta dump, for a script",
        .run = check_run,
    },
    {
        .name = "status",
        .operands = "",
        .summary = "print one line for a status bar, from a running console if there is one",
        .flags = "@cluster @dump timeout",
        .examples = "status\tin tmux: set -g status-right '#(midwatch status)'",
        .run = status_run,
    },
    {
        .name = "do",
        .operands = "ACTION [KIND/[NAMESPACE/]NAME]",
        .least_operands = 1,
        .most_operands = 2,
        .summary = "run an action; the first context is written to, and the others are read",
        .flags = "@cluster @dump @order @write timeout",
        .examples = "do recreate-plan plan/system-agent-upgrader-windows --context prod --context "
                    "local\task first\n"
                    "do retry-node plan/workers --node w-7 --context prod --yes\tdo not ask\n"
                    "do pause --all --context prod\twhen the window closes",
        .run = do_run,
    },
    {
        .name = "journal",
        .operands = "",
        .summary = "list what has been done, by whom, and with what outcome",
        .flags = "output",
        .examples = "journal -o json\twith each step",
        .run = journal_run,
    },
    {
        .name = "restore",
        .operands = "ENTRY",
        .least_operands = 1,
        .most_operands = 1,
        .summary = "put back what a journal entry saved, unless it has changed since",
        .flags = "@cluster @write timeout",
        .examples = "restore last --context prod\tundo the latest action there",
        .run = restore_run,
    },
    {
        .name = "finish",
        .operands = "ENTRY",
        .least_operands = 1,
        .most_operands = 1,
        .summary = "finish an action that was cut off half-way",
        .flags = "@cluster @write timeout",
        .examples = "finish last --context prod\tafter a dropped connection",
        .run = finish_run,
    },
    {0},
};
