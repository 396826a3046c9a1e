package dev.rekindle.ops.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.internal.PlanWarnings;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class OpsReportTest {
    @Test
    void aScaleOutTakesOverEveryWarningOfItsRestoresButTheOneAboutPostReadySteps() {
        OpsRequest request = Json.readYaml("{metadata: {}, status: {plan: {warnings: [own]}}}", OpsRequest.class);
        List<String> warnings = List.of(PlanWarnings.postReadySkipped("nightly"), "Target readyConfig was asked for.");
        Restore restore = Json.readYaml(
                "status: {plan: {backups: [{name: nightly}], warnings: %s}}".formatted(Json.write(warnings)),
                Restore.class);

        OpsReport report = OpsReport.on(request, Instant.EPOCH).warned(List.of(restore, restore));

        assertThat(report.status().plan().warnings()).containsExactly("own", "Target readyConfig was asked for.");
    }
}
