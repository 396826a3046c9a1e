package dev.rekindle.system.jobs;

import static dev.rekindle.system.jobs.LocalVolumes.claim;
import static dev.rekindle.system.rig.ShippedBackups.from;
import static dev.rekindle.system.rig.ShippedBackups.into;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.compatibility.Release;
import dev.rekindle.deploy.input.JobTemplateFile;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.OperatorProcess;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.demo.Databases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;

/** The shipped ActionSets on a real PostgreSQL that does not run as root. datasafed is a stand-in. */
@ResourceLock(NodeRig.STANDALONE)
@Tag("long")
class NonRootNodeIT {
    private static final String SOURCE = "shop-0";
    private static final String SOURCE_LABEL = "statefulset.kubernetes.io/pod-name: shop-0";
    private static final String ON_A_LOCAL_VOLUME =
            "storageProviderRef: pvc, volumeCapacity: 1Gi, config: {storageClassName: '%{namespace}'}";

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private final ShippedBackups shipped = new ShippedBackups(rig);

    private void startDatabase(String name) {
        rig.space.apply(
                Resources.text(getClass(), "non-root-postgres.yaml"),
                Map.of("name", name, "image", rig.image(Image.POSTGRES)));
    }

    /** Gives the source's rows. */
    private String startSource() {
        rig.space.apply(
                "{apiVersion: v1, kind: Secret, metadata: {name: postgres}, stringData: {username: postgres, password: open-sesame}}");
        startDatabase("shop");
        rig.databases().fill(SOURCE, "shop");
        return rig.databases().rows(SOURCE);
    }

    private void quota(String name, String hard) {
        rig.space.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: %s}, spec: {hard: {%s}}}"
                .formatted(name, hard));
        rig.space.until(
                "the quota to be in force",
                () -> Optional.ofNullable(rig.shared
                                .client
                                .resourceQuotas()
                                .inNamespace(rig.space.name())
                                .withName(name)
                                .get()
                                .getStatus())
                        .filter(status -> !status.getUsed().isEmpty()));
    }

    private void delete(String backup) {
        rig.space.delete(Kind.BACKUP, backup);
        rig.awaitGone(Kind.BACKUP, backup);
    }

    @Test
    void underRestrictedPodSecurityAndAQuotaEachKindOfBackupComesBack(@TempDir Path folder) throws IOException {
        LocalVolumes.onTheNode(rig, 7);
        rig.space.apply(
                "{apiVersion: v1, kind: Namespace, metadata: {name: '%{namespace}', labels: {pod-security.kubernetes.io/enforce: restricted}}}");
        quota("requests", "requests.cpu: '2', requests.memory: 2Gi");
        shipped.repository(ON_A_LOCAL_VOLUME);
        String rows = startSource();
        Databases databases = rig.databases();
        String log = shipped.schedule(SOURCE_LABEL, "postgres");
        databases.backUp("physical", "shop", "physical");
        databases.backUp("logical", "shop", "logical");
        Instant time = shipped.straddle(SOURCE, log);

        rig.restore("rewound", from(log) + "restoreTime: '" + time + "', " + claim("data-rewound-0"));
        rig.restore("loaded", from("logical") + into("copy"));
        rig.awaitRestore("rewound", Reason.Completed);
        startDatabase("rewound");
        rig.awaitRestore("loaded", Reason.Completed);

        assertThat(shipped.ledgerOncePromoted("rewound-0")).isEqualTo("before");
        assertThat(databases.rows("rewound-0")).isEqualTo(rows);
        assertThat(rig.space.exec(SOURCE, "psql", "-XAt", "-d", "copy", "-c", "select count(*) from orders"))
                .isEqualTo("1000");

        // A quota on limits needs the administrator's template, since scripts have no limits by default.
        quota("limits", "limits.cpu: '16', limits.memory: 16Gi");
        rig.restore("refused", from("physical") + claim("refused"));
        rig.awaitRestore("refused", Reason.QuotaExceeded, "must specify limits.cpu", "Job template");
        rig.space.delete(Kind.RESTORE, "refused");
        rig.images = rig.images.withPodTemplate(JobTemplateFile.read(
                Files.writeString(folder.resolve("template.yaml"), Rig.example("job-template.yaml"))));
        rig.start();
        databases.backUp("limited", "shop", "physical");
        rig.restore("plain", from("limited") + claim("data-plain-0"));
        rig.awaitRestore("plain", Reason.Completed);
        startDatabase("plain");
        delete("logical");

        assertThat(databases.rows("plain-0")).isEqualTo(rows);
        rig.space.delete(Kind.POD, "plain-0");
        rig.space.await(Kind.POD, "plain-0", pod -> !Meta.terminating(pod));
        assertThat(databases.rows("plain-0")).isEqualTo(rows);
    }

    @Test
    void filesThatTheReleaseStoredAsRootAreReadAddedToAndPruned() {
        LocalVolumes.onTheNode(rig, 5);
        String rows;
        try (OperatorProcess released = rig.startReleased()) {
            shipped.repository(ON_A_LOCAL_VOLUME);
            rows = startSource();
            rig.space.apply(Rig.read(Release.FIRST.file("postgresql.yaml")));
            shipped.policy(SOURCE_LABEL, "postgres", "1s");
            rig.databases().backUp("old", "shop", "physical");
            released.kill();
        }
        rig.space.apply(ShippedBackups.actionSets());
        rig.start();
        String list = "cd /claim/%s; stat -c '%%n %%u' */base.*[zt]".formatted(rig.space.name());
        String repositoryClaim = "pvc-" + rig.space.name();

        rig.restore("old", from("old") + claim("data-old-0"));
        rig.awaitRestore("old", Reason.Completed);
        startDatabase("old");
        rig.databases().backUp("new", "shop", "physical");

        assertThat(rig.databases().rows("old-0")).isEqualTo(rows);
        assertThat(rig.inClaim(repositoryClaim, list)).isEqualTo("new/base.manifest 0\nold/base.tar.gz 0");

        // The manual's way to do without root on such a claim.
        rig.inClaim(repositoryClaim, "chmod 777 /claim /claim/" + rig.space.name());
        rig.space.patch(Kind.CLAIM, repositoryClaim, "metadata: {annotations: {rekindle.dev/non-root: 'true'}}");
        rig.databases().backUp("newest", "shop", "physical");
        delete("old");
        assertThat(rig.inClaim(repositoryClaim, list)).isEqualTo("new/base.manifest 0\nnewest/base.manifest 999");
    }
}
