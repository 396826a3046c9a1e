package dev.rekindle.api.cnpg;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class PostgresClusterTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                                         | ''   | RECOVERY       | false
            {}                                         | db-1 | ARCHIVE        | false
            {}                                         | db-2 | ARCHIVE        | true
            {replica: {enabled: true, source: s}}      | ''   | RECOVERY       | false
            {replica: {enabled: true, source: s}}      | db-1 | REPLICA_SOURCE | true
            {replica: {enabled: true, source: s}}      | db-2 | ARCHIVE        | true
            {replica: {primary: other, source: s}}     | db-1 | REPLICA_SOURCE | true
            {replica: {primary: db, source: s}}        | db-1 | REPLICA_SOURCE | false
            {replica: {primary: db, promotionToken: t}} | db-2 | REPLICA_SOURCE | true
            """)
    void theFirstPodReplaysFromTheArchiveThatItsPartCallsFor(
            String spec, String primary, PostgresCluster.Role role, boolean streams) {
        ObjectNode tree = Json.readYaml(
                "{metadata: {name: db}, spec: %s, status: {currentPrimary: '%s'}}".formatted(spec, primary),
                ObjectNode.class);
        tree.withObjectProperty("spec")
                .set(
                        "externalClusters",
                        Json.readYaml(
                                "[{name: s, connectionParameters: {host: h}, plugin: {name: pgbackrest.cnpg.opera.com, parameters: {pgbackrestObjectName: a}}}]",
                                JsonNode.class));

        assertThat(new PostgresCluster(tree).replayedBy("db-1")).isEqualTo(role);
        assertThat(new PostgresCluster(tree).canStream("db-1")).isEqualTo(streams);
    }

    @ParameterizedTest
    @CsvSource({
        "postgres:18.1-trixie, 18",
        "registry:5000/pg:15@sha256:17, 15",
        "registry:5000/pg, ''",
        "pg@sha256:17ab, ''"
    })
    void theMajorVersionIsTheTagsFirstNumber(String image, String major) {
        assertThat(new PostgresCluster(Json.readYaml("spec: {imageName: '" + image + "'}", JsonNode.class))
                        .majorVersion()
                        .orElse(""))
                .isEqualTo(major);
    }
}
