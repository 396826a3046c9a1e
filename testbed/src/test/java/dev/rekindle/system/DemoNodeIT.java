package dev.rekindle.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.demo.Scenes;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class DemoNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig();

    @Test
    void theDemosScenesHoldAndShowOnTheDashboard() {
        List<String> said = new ArrayList<>();
        new Scenes(rig.databases(), said::add).play();

        assertThat(said)
                .anyMatch(line -> line.contains("shard-b-1: 1000 rows of shard-b"))
                .anyMatch(line -> line.contains("reports-db-0: 1000 rows of shard-a"));
        JsonNode view = rig.dashboard(
                rig.space
                        .get(Kind.OPS_REQUEST, "grow-shard-b")
                        .status()
                        .plan()
                        .allInstances()
                        .get(0)
                        .restoreName(),
                RestorePhase.Completed);
        assertThat(view.path("selectedTarget").asString()).isEqualTo("shard-b");
        assertThat(Json.write(rig.space.list(Kind.RESTORE)) + Json.write(rig.space.list(Kind.EVENT)))
                .doesNotContain(new String(
                        Base64.getDecoder()
                                .decode(rig.space
                                        .get(Kind.SECRET, "postgres")
                                        .getData()
                                        .get("password")),
                        UTF_8));
    }
}
