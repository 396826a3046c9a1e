package dev.rekindle.ops.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OperationsTest {
    private static OpsRequest request(String spec) {
        return Json.readYaml(
                "{metadata: {namespace: prod}, spec: {clusterName: shop, %s}}".formatted(spec), OpsRequest.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            type: HorizontalScaling, horizontalScaling: [{scaleOut: {fromBackup: {name: b}}}]                   | Scale-out | prod/b
            type: HorizontalScaling, horizontalScaling: [{scaleOut: {fromBackup: {name: b, namespace: ''}}}]    | Scale-out | prod/b
            type: Restore, restore: {backupName: b, backupNamespace: other}                                     | Restore   | other/b
            """)
    void aValidRequestFindsItsOperationWhichDescribesIt(String spec, String title, String backup) {
        OpsRequest request = request(spec);
        assertThat(Operations.validate(request).map(Operation::title)).isEqualTo(Verdict.go(title));
        assertThat(Operations.describe(request)
                        .source()
                        .map(source -> source.key().toString()))
                .contains(backup);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            type: Restart                                                                       | serves the types HorizontalScaling, Restore, Rollback, not Restart
            type: Restore, restore: {backupName: b}, horizontalScaling: [{}]                    | spec.horizontalScaling belongs to another type
            type: HorizontalScaling, restore: {backupName: b}                                   | spec.restore belongs to another type
            type: HorizontalScaling                                                             | horizontalScaling has 0 entries
            type: HorizontalScaling, force: true, enqueueOnForce: false                         | none skips the queue
            type: Restore                                                                       | needs spec.restore
            type: Restore, restore: {backupName: b}, force: true                                | never touches one
            type: Restore, restore: {backupName: b, restorePointInTime: noon}                   | is not a valid date and time
            """)
    void anInvalidRequestIsRefusedWithItsCause(String spec, String cause) {
        assertThat(Operations.validate(request(spec)))
                .isInstanceOfSatisfying(
                        Verdict.Refuse.class,
                        refusal -> assertThat(refusal.problem().message()).contains(cause));
    }

    @Test
    void aTypeThatIsNotServedCanStillBeShown() {
        assertThat(Operations.titleOf("Restart")).isEqualTo("Restart");
        assertThat(Operations.describe(request("type: Restart")).source()).isEmpty();
        assertThat(Operations.describe(request("type: Restor, restore: {backupName: b}"))
                        .source()
                        .orElseThrow()
                        .name())
                .isEqualTo("b");
    }
}
