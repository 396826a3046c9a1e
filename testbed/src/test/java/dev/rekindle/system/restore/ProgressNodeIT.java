package dev.rekindle.system.restore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A real Job's progress lines, from its log to the status, the dashboard and the command line. */
class ProgressNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig(false);

    @Test
    void progressIsShownAndAStandstillIsNamedUntilTheScriptMovesOn() {
        rig.backup(rig.filling("""
            echo rows >/data/table
            for done in 1048576 3145728; do
              echo "rekindle-progress: restore $done 4194304"; echo other output
              until rm /data/go 2>/dev/null; do sleep 0.2; done
            done
            echo the cause; exit 3"""), "");
        rig.restore("r", "backoffLimit: 0, " + ApiRig.ONE_CLAIM);
        rig.space.await(
                Kind.RESTORE, "r", restore -> !restore.status().progress().isEmpty());
        String pod = Meta.name(rig.space.list(Kind.POD).get(0));

        assertThat(rig.rekindle("status", "r").text())
                .contains("[#####---------------] 25%  restore 1.0 MiB of 4.0 MiB");
        assertThat(rig.space.until(
                        "the page",
                        () -> Optional.of(
                                        Rig.http(rig.operator.httpPort(), "/restores/%s/r".formatted(rig.space.name()))
                                                .body())
                                .filter(page -> page.contains("<progress"))))
                .contains("value=\"25\"", "restore 1.0 MiB of 4.0 MiB");

        rig.clock = Clock.offset(Clock.systemUTC(), Duration.ofMinutes(5));
        rig.start();
        rig.awaitRestore("r", Reason.TransferStalled, "has stood still since", "restore 1.0 MiB of 4.0 MiB");
        rig.space.exec(pod, "touch", "/data/go");
        assertThat(rig.awaitRestore("r", Reason.JobRunning)
                        .status()
                        .progress()
                        .get(0)
                        .bytesPerSecond())
                .isPositive();

        rig.space.exec(pod, "touch", "/data/go");
        RestoreStatus failed =
                rig.awaitFailure("r", Reason.JobFailed, "the cause").status();
        assertThat(Json.write(failed)).doesNotContain("rekindle-progress", "bytesDone");
    }
}
