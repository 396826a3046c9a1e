package dev.rekindle.system.install;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Helm;
import dev.rekindle.system.rig.Needs;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.cluster.Programs;
import dev.rekindle.testbed.cluster.Promtool;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The chart's alert rules, under promtool. The series have the names that the operator's metrics are tested for. */
@Tag("own-crds")
@Needs(Needs.Need.PROMTOOL)
class AlertRulesIT {

    @RegisterExtension
    final ApiRig rig = new ApiRig();

    private List<GenericKubernetesResource> render(String values) {
        return new Helm(rig.shared.cluster, rig.space.name()).render("{operator: {image: operator}, " + values + "}");
    }

    @Test
    void theRulesAndTheNamedMetricsAreOffUnlessAskedFor() {
        assertThat(Json.write(render(""))).doesNotContain("PrometheusRule", "--policy-metrics");
        assertThat(Json.write(render("alerts: {enabled: true}"))).contains("PrometheusRule", "--policy-metrics");
    }

    @Test
    void eachAlertFiresOnceForAllReplicasAndOnlyWhenItShould(@TempDir Path folder) throws IOException {
        Object rules = render("alerts: {enabled: true}").stream()
                .filter(object -> object.getKind().equals("PrometheusRule"))
                .findAny()
                .orElseThrow()
                .get("spec");
        Files.writeString(folder.resolve("rules.yaml"), Json.write(rules));
        Path tests =
                Files.writeString(folder.resolve("tests.yaml"), Resources.text(AlertRulesIT.class, "alert-tests.yaml"));

        assertThat(Programs.run(
                        Map.of(),
                        List.of(Promtool.ofThisMachine().orElseThrow().toString(), "test", "rules", tests.toString())))
                .contains("SUCCESS");
    }
}
