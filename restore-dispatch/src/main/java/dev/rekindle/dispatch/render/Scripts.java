package dev.rekindle.dispatch.render;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Text;
import java.util.List;

/** The shell that Rekindle adds to restore Jobs. It needs no more than a POSIX sh and sleep. */
final class Scripts {
    /** Tells an empty claim from a failed script, and ends the Job without a retry. */
    static final int EMPTY_CLAIM_EXIT = 197;

    private Scripts() {}

    /** Runs the container's arguments, and then fails unless every claim holds a file with something in it. */
    static List<String> thenRequireData(List<StepOrder.ClaimMount> mounts) {
        return Jobs.thenRun(search(mounts)
                + mounts.stream().map(mount -> require(List.of(mount))).collect(joining()));
    }

    /** The same, but one claim will do: a later step may be the one that fills the others. */
    static List<String> thenRequireSomeData(List<StepOrder.ClaimMount> mounts) {
        return Jobs.thenRun(search(mounts) + require(mounts));
    }

    private static String require(List<StepOrder.ClaimMount> anyOf) {
        return "%s || { echo %s >&2; exit %d; }\n"
                .formatted(
                        anyOf.stream().map(mount -> "holds_data " + path(mount)).collect(joining(" || ")),
                        Jobs.quoted("rekindle: claim "
                                + Text.list(anyOf.stream()
                                        .map(StepOrder.ClaimMount::claimName)
                                        .toList()) + " holds no data"),
                        EMPTY_CLAIM_EXIT);
    }

    private static String path(StepOrder.ClaimMount mount) {
        return Jobs.quoted(mount.mountPath().replaceAll("/+$", ""));
    }

    private static String search(List<StepOrder.ClaimMount> mounts) {
        // Real scripts create directories and empty marker files before they find that there is nothing to fetch.
        return """
                holds_data() {
                  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
                    if [ -L "$entry" ] || [ "${entry##*/}" = lost+found ]; then continue; fi
                    case $entry in %s) continue ;; esac
                    if [ -f "$entry" ] && [ -s "$entry" ]; then return 0; fi
                    if [ -d "$entry" ] && holds_data "$entry"; then return 0; fi
                  done
                  return 1
                }
                """.formatted(mounts.stream().map(Scripts::path).collect(joining("|")));
    }

    /** Runs the container's arguments until they succeed. */
    static List<String> untilReady(ReadyConfig.ReadinessProbe probe) {
        return List.of(
                "/bin/sh",
                "-c",
                Jobs.literal("""
                trap 'exit 143' TERM
                sleep %d & wait $!
                while :; do
                  "$@" &
                  probe=$!
                  { sleep %d; kill -KILL "$probe"; } 2>/dev/null &
                  watchdog=$!
                  if wait "$probe"; then exit 0; fi
                  kill "$watchdog" 2>/dev/null
                  sleep %d & wait $!
                done
                """.formatted(
                                probe.initialDelaySeconds(),
                                Math.max(1, probe.timeoutSeconds()),
                                Math.max(1, probe.periodSeconds()))),
                "rekindle");
    }
}
