package dev.rekindle.web.view.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.dp.protection.internal.DrillSurvey;
import dev.rekindle.dp.protection.internal.PolicySurvey;
import dev.rekindle.dp.protection.internal.Protection;
import dev.rekindle.kube.Kind;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class ClusterStateTest {

    private static final Instant NOW = Instant.parse("2026-03-05T12:00:00Z");
    private static final String ARCHIVING =
            "plugins: [{name: pgbackrest.cnpg.opera.com, parameters: {pgbackrestObjectName: store}}]";
    private static final String HEALTHY =
            "checkedAt: '2026-03-05T11:59:00Z', recoveryWindow: {start: '2026-03-01T03:00:00Z', end: '2026-03-05T11:59:00Z'}, lastBackup: {id: b, stoppedAt: '2026-03-05T03:10:00Z', bytes: 2048}";

    private static Protection judge(String cluster, String stanza, String schedule, Kind<?>... unlisted) {
        Function<String, List<GenericKubernetesResource>> object = fields -> List.of(Json.readYaml(
                "{metadata: {name: shop, namespace: prod}, " + fields + "}", GenericKubernetesResource.class));
        Archive archive = Json.readYaml(
                "{metadata: {name: store, namespace: prod, uid: u}, spec: {configuration: {}}, status: {stanzas: {shop: {%s}}}}"
                        .formatted(stanza),
                Archive.class);
        return new ProtectionSurvey(
                        new PolicySurvey(List.of(), List.of(), List.of(), List.of(), List.of()),
                        object.apply("spec: {" + cluster + "}"),
                        List.of(archive),
                        List.of(),
                        object.apply(
                                "spec: {cluster: {name: shop}, pluginConfiguration: {name: pgbackrest.cnpg.opera.com}}, status: {"
                                        + schedule + "}"),
                        new DrillSurvey(List.of()),
                        Set.of(unlisted))
                .judge(any -> true, any -> true, NOW)
                .get(0);
    }

    private static String runs(String last, String next) {
        return "lastScheduleTime: '2026-03-%s:00:00Z', nextScheduleTime: '2026-03-%s:00:00Z'".formatted(last, next);
    }

    @Test
    void aRecoverableStanzaWithAScheduleThatKeepsUpIsProtected() {
        Protection protection = judge(ARCHIVING, HEALTHY, runs("05T03", "06T03"));

        assertThat(protection.isProtected()).as(protection.message()).isTrue();
        assertThat(protection.nextRun()).isEqualTo("2026-03-06T03:00:00Z");
        assertThat(protection.lastBackup().bytes()).isEqualTo(2048);
        assertThat(Timeline.of(protection, NOW).orElseThrow().gaps()).isEmpty();
    }

    @Test
    void eachWayToBeUnprotectedHasItsReason() {
        assertThat(judge(ARCHIVING, HEALTHY, runs("04T03", "05T03")).reason()).isEqualTo("ScheduleOverdue");
        assertThat(judge(ARCHIVING, HEALTHY, runs("05T12", "05T13")).message()).contains("no backup has ended since");
        assertThat(judge(ARCHIVING, HEALTHY.replace("checkedAt: '2026-03-05", "checkedAt: '2026-03-04"), "")
                        .reason())
                .isEqualTo("ArchiverLagging");
        assertThat(judge(
                                ARCHIVING,
                                HEALTHY
                                        + ", lastFailure: {work: Archiving, failedAt: '2026-03-05T11:59:30Z', message: full}",
                                "")
                        .reason())
                .isEqualTo("ArchiverStopped");
        assertThat(judge(ARCHIVING, "checkedAt: '2026-03-05T11:59:00Z'", "").reason())
                .isEqualTo("NoUsableBase");
        assertThat(judge("", HEALTHY, "").message()).contains("archives nowhere");
        assertThat(judge("backup: {barmanObjectStore: {}}", HEALTHY, "").reason())
                .isEqualTo("OtherBackupTool");
        assertThat(judge(ARCHIVING, HEALTHY, "", Kind.POSTGRES_SCHEDULE).reason())
                .isEqualTo("Unknown");
    }
}
