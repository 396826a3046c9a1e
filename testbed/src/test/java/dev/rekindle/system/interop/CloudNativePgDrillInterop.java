package dev.rekindle.system.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Crds;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.Drills;
import dev.rekindle.system.rig.Host;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Image;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Drills of a Cluster under the real CloudNativePG, with the manual's manifests. */
class CloudNativePgDrillInterop {
    private Space space;
    private CloudNativePg cnpg;

    static Stream<Path> versions() {
        return Host.versions("cloudnativepg");
    }

    /** The chart installs the operator, with its default rights. */
    @ParameterizedTest
    @MethodSource("versions")
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void aClusterIsDrilledByName(Path version) {
        try (Host host = new Host("OwnerReferencesPermissionEnforcement")) {
            host.run(() -> {
                cnpg = CloudNativePg.install(
                        host,
                        version,
                        Crds.plugin().get(0),
                        "{image: %s, replicas: 1}".formatted(host.cluster.load(Image.OPERATOR)));
                space = cnpg.space();
                cnpg.apply(cnpg.shop());
                cnpg.awaitReady("shop", 1, sidecars -> sidecars.size() == 1);
                cnpg.sql("shop", "create table sold as select 1 as id");
                cnpg.backUp("shop", "base");
                cnpg.insert("shop", 2);
                space.until("a window", () -> cnpg.statusOf("shop").map(StanzaStatus::recoveryWindow));
                drill();
                drillWithoutTheBackupsFiles();
            });
        }
    }

    private void drill() {
        Drills drills = new Drills(space);
        space.apply(Rig.example("cnpg-drill.yaml").replace("> 0", "= 2"));
        drills.result("shop", 1, Reason.Passed, "The query returned true", "pg_amcheck has found no damage");
        // PostgreSQL reaches a drawn second only if a later commit is archived.
        cnpg.insert("shop", 3);
        drills.once(
                "wrong",
                "cluster: {name: shop}, point: Random, check: {query: select false}",
                Reason.CheckFailed,
                "The query returned false in database app");
        assertThat(drills.afterCleanUp()).isEmpty();
        assertThat(space.list(Kind.CLAIM)).map(Meta::name).noneMatch(name -> name.startsWith("drill-"));
        assertThat(space.get(Kind.ARCHIVE, "store").getStatus().stanzas()).containsOnlyKeys("shop");
    }

    private void drillWithoutTheBackupsFiles() {
        Drills drills = new Drills(space);
        cnpg.store().shell("rm -r postgres/backup/shop/*F");
        drills.apply("lost", "cluster: {name: shop}");
        drills.await("lost", Reason.RestoreRunning, "its files were deleted", "See why with: kubectl logs");

        // The retries would take ten minutes. A version that recovers in the Pod has no Job to cut short.
        space.list(Kind.JOB).stream()
                .map(Meta::name)
                .filter(job -> job.startsWith("drill-lost-"))
                .forEach(job -> {
                    space.patch(Kind.JOB, job, "spec: {backoffLimit: 0}");
                    System.out.println(drills.result("lost", 1, Reason.RestoreFailed, "Pod " + job)
                            .message());
                });
    }
}
