package dev.rekindle.cnpg.plan;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.archive;
import static dev.rekindle.cnpg.Samples.cluster;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.cnpg.Samples;
import io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SidecarAccessTest {
    @Test
    void sidecarsMayGetOnlyTheirOwnArchivesAndSecrets() {
        Archive archive = archive(
                "own",
                "repositories: [{encryptionKey: {name: pass, key: k}, s3Credentials: {accessKeyId: {name: s3, key: a}, secretAccessKey: {name: s3, key: b}}}]",
                "");

        assertThat(SidecarAccess.role(cluster(ARCHIVES, ""), List.of(archive)).getRules())
                .map(rule -> "%s %s %s".formatted(rule.getVerbs(), rule.getResources(), rule.getResourceNames()))
                .containsExactly("[get] [archives] [own]", "[get] [secrets] [pass, s3]");
    }

    @Test
    void anArchiveWithoutSecretsGrantsNoSecret() {
        assertThat(SidecarAccess.role(cluster(ARCHIVES, ""), List.of(archive("own")))
                        .getRules())
                .flatMap(PolicyRule::getResources)
                .containsExactly("archives");
    }

    @ParameterizedTest
    @CsvSource({"'', db", "'serviceAccountName: shared', shared"})
    void theRoleIsBoundToTheAccountThatThePodsRunAs(String spec, String account) {
        assertThat(SidecarAccess.binding(cluster(spec, "")).getSubjects())
                .map(subject -> subject.getNamespace() + "/" + subject.getName())
                .containsExactly("prod/" + account);
    }

    @Test
    void sidecarsMayWriteTheStatusOfOnlyTheArchiveThatTheyArchiveTo() {
        Archive own = archive(
                "own",
                "repositories: [{azureCredentials: {key: {name: az, key: k}}}, {gcsCredentials: {key: {name: gcs, key: k}}}]",
                "");

        assertThat(SidecarAccess.reportingRole(
                                cluster(ARCHIVES + ", " + Samples.RECOVERS, ""), List.of(own, archive("source")))
                        .getRules())
                .map(rule -> "%s %s %s".formatted(rule.getVerbs(), rule.getResources(), rule.getResourceNames()))
                .containsExactly(
                        "[get] [archives] [own, source]",
                        "[get] [secrets] [az, gcs]",
                        "[patch] [archives/status] [own]");
    }
}
