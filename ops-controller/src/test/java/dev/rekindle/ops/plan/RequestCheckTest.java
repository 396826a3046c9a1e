package dev.rekindle.ops.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.internal.RestoreTime;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestCheckTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2026-03-05T06:30:00Z            | 2026-03-05T06:30:00Z
            2026-03-05T14:30:00.9+08:00     | 2026-03-05T06:30:00Z
            Mar 05,2026 14:30:00 UTC+0800   | 2026-03-05T06:30:00Z
            Mar 04,2026 21:00:00 UTC-0930   | 2026-03-05T06:30:00Z
            2026-03-05T06:30:00             | InvalidSpec
            Feb 30,2026 14:30:00 UTC+0800   | InvalidSpec
            yesterday                       | InvalidSpec
            """)
    void readsBothSpellingsOfATimeWithAnyOffset(String given, String expected) {
        Verdict<RestoreTime> time = RestoreTime.parse("restorePointInTime", given);
        assertThat(time.<String>match(
                        parsed -> parsed.moment().orElseThrow().toString(),
                        Problem::message,
                        problem -> problem.reason().name()))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            type: Restart, restart: [{componentName: db}]                                     | not Restart
            type: HorizontalScaling, horizontalScaling: [{scaleIn: {replicaChanges: 1}}]      | scaleIn
            type: HorizontalScaling, horizontalScaling: [{shards: 3}]                         | number of shards
            type: HorizontalScaling, horizontalScaling: [{scaleOut: {replicaChanges: 1}}]     | without scaleOut.fromBackup
            type: HorizontalScaling, horizontalScaling: [{}], upgrade: {}                     | spec.upgrade
            """)
    void whatWeDoNotServePointsToKubeBlocks(String spec, String why) {
        assertThat(RequestCheck.objection(Json.readYaml(
                                "{metadata: {}, spec: {clusterName: shop, " + spec + "}}", OpsRequest.class))
                        .orElseThrow()
                        .message())
                .contains(why, "KubeBlocks' own OpsRequest");
    }
}
