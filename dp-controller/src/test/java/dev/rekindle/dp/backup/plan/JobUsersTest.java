package dev.rekindle.dp.backup.plan;

import static dev.rekindle.dp.backup.plan.BackupFixture.podOf;
import static dev.rekindle.dp.backup.plan.BackupFixture.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.internal.RepositoryPermissions;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSecurityContext;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The users and the tolerations of a Backup's Jobs. The database runs as user 999. */
class JobUsersTest {
    private static final String BUCKET = "spec: {accessMethod: Tool}, status: {toolConfigSecretName: repo}";

    private final BackupFixture given = new BackupFixture();

    private BackupJobs jobs(boolean nonRoot, String recordedUser) {
        BackupJobs jobs = given.jobs();
        jobs.backup()
                .getMetadata()
                .setAnnotations(Map.of(Labels.RUN_AS, recordedUser, Labels.TOLERATIONS, "[{\"key\": \"dedicated\"}]"));
        jobs.actionSet()
                .setMetadata(new ObjectMetaBuilder()
                        .addToAnnotations(Labels.NON_ROOT, Boolean.toString(nonRoot))
                        .build());
        return jobs;
    }

    private static Verdict<Chores> chores(BackupJobs jobs) {
        return Chores.of(jobs.backup(), Optional.of(jobs.actionSet()), jobs.repo(), jobs.images());
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            claim,  true,  999,  999, 999
            claim,  false, 999,  0,   0
            claim,  true,  root, 0,   0
            bucket, true,  999,  999, 999
            bucket, false, 999,  0,   999
            bucket, false, root, 0,   65532
            """)
    void onlyAnAddonsScriptsAndJobsOnFilesThatRootOwnsRunAsRoot(
            String store, boolean nonRoot, String recorded, long ofScript, long ofChore) {
        given.repo = store.equals("bucket") ? BUCKET : given.repo;
        BackupJobs jobs = jobs(nonRoot, recorded);
        Pod database = given.pod();
        database.getSpec().setSecurityContext(Json.readYaml("runAsUser: 999", PodSecurityContext.class));
        PodSpec script = podOf(value(jobs.of(given.task(Task.Stage.DATA), database)));
        PodSpec deletion = podOf(value(chores(jobs)).removing(jobs.backup()));

        assertThat(script.getSecurityContext().getRunAsUser()).isEqualTo(ofScript);
        assertThat(deletion.getSecurityContext().getRunAsUser()).isEqualTo(ofChore);
        assertThat(deletion.getTolerations()).isEqualTo(script.getTolerations()).hasSize(1);
    }

    @Test
    void tolerationsThatCannotBeReadAreRefusedByName() {
        BackupJobs jobs = jobs(true, "999");
        jobs.backup().getMetadata().setAnnotations(Map.of(Labels.TOLERATIONS, "all"));

        assertThat(chores(jobs).obstacle().orElseThrow().message()).contains(Labels.TOLERATIONS, "Correct it");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            false | true  | false | hostPath: {}
            true  | true  | true  | hostPath: {}
            true  | false | false | local: {}
            true  |       | false | nfs: {}
            true  |       | false | csi: {fsType: nfs}, accessModes: [ReadWriteMany]
            false |       | false | csi: {fsType: ext4}, accessModes: [ReadWriteOnce]
            true  |       | false | local: {}
            """)
    void foldersThatRootLeftNeedRootUnlessTheKubeletOpensThem(
            boolean needed, String annotation, boolean rootScripts, String volume) {
        PersistentVolumeClaim claim = Json.readYaml(
                "metadata: {annotations: {%s}}"
                        .formatted(annotation == null ? "" : Labels.NON_ROOT + ": '" + annotation + "'"),
                PersistentVolumeClaim.class);

        assertThat(RepositoryPermissions.needRoot(
                        given.jobs().repo(),
                        Optional.of(claim),
                        Optional.of(Json.readYaml("spec: {%s}".formatted(volume), PersistentVolume.class)),
                        rootScripts))
                .isEqualTo(needed);
    }
}
