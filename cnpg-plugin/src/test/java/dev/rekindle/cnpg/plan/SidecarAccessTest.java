package dev.rekindle.cnpg.plan;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.archive;
import static dev.rekindle.cnpg.Samples.cluster;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.cnpg.Archive;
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
}
