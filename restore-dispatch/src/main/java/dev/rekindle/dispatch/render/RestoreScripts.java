package dev.rekindle.dispatch.render;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.ShellScript;
import java.util.List;
import java.util.Map;

/** The shell scripts that Rekindle adds to restore Jobs. They need no more than a POSIX sh and sleep. */
final class RestoreScripts {
    /** The exit code that tells an empty claim from a failed script. It ends the Job without a retry. */
    static final int EMPTY_CLAIM_EXIT = 197;

    private static final ShellScript HOLDS_DATA = ShellScript.load(RestoreScripts.class, "holds-data.sh");
    private static final ShellScript REQUIRE_DATA = ShellScript.load(RestoreScripts.class, "require-data.sh");
    private static final ShellScript AWAIT_READINESS = ShellScript.load(RestoreScripts.class, "await-readiness.sh");

    private RestoreScripts() {}

    /** Fails unless every claim holds a file with something in it. */
    static ShellScript requireDataInEveryClaim(List<StepOrder.ClaimMount> mounts) {
        return mounts.stream()
                .map(mount -> requireData(List.of(mount)))
                .reduce(holdsData(mounts), ShellScript::followedBy);
    }

    /** Fails unless at least one claim holds a file with something in it. */
    static ShellScript requireDataInAnyClaim(List<StepOrder.ClaimMount> mounts) {
        return holdsData(mounts).followedBy(requireData(mounts));
    }

    private static ShellScript holdsData(List<StepOrder.ClaimMount> mounts) {
        String paths = mounts.stream().map(RestoreScripts::quotedPath).collect(joining("|"));
        return HOLDS_DATA.fill(Map.of("MOUNT_PATHS", paths));
    }

    private static ShellScript requireData(List<StepOrder.ClaimMount> anyOf) {
        String test =
                anyOf.stream().map(mount -> "holds_data " + quotedPath(mount)).collect(joining(" || "));
        String claims =
                Text.list(anyOf.stream().map(StepOrder.ClaimMount::claimName).toList());
        String message = Jobs.quoted("rekindle: claim " + claims + " holds no data");
        return REQUIRE_DATA.fill(Map.of("ANY_HOLDS_DATA", test, "MESSAGE", message, "EXIT_CODE", EMPTY_CLAIM_EXIT));
    }

    private static String quotedPath(StepOrder.ClaimMount mount) {
        return Jobs.quoted(mount.mountPath().replaceAll("/+$", ""));
    }

    /** Runs the container's arguments until they succeed. */
    static ShellScript awaitReadiness(ReadyConfig.ReadinessProbe probe) {
        return AWAIT_READINESS.fill(Map.of(
                "INITIAL_DELAY_SECONDS", probe.initialDelaySeconds(),
                "TIMEOUT_SECONDS", Math.max(1, probe.timeoutSeconds()),
                "PERIOD_SECONDS", Math.max(1, probe.periodSeconds())));
    }
}
