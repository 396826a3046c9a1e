package dev.rekindle.dp.backup.plan;

import static dev.rekindle.dp.backup.plan.PlannerInputs.actionSetWith;
import static dev.rekindle.dp.backup.plan.PlannerInputs.policyWith;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValidationTest {
    private static void assertFault(Optional<String> fault, String words) {
        if (words == null) {
            assertThat(fault).isEmpty();
        } else {
            assertThat(fault.orElse("no fault")).contains(words);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            backup: {backupData: SCRIPT, preBackup: [{exec: {command: [lock], timeout: 90s}}]} |
            backup: {withParameters: [jobs]}, parametersSchema: {openAPIV3Schema: {properties: {jobs: {}}}} |
            backupType: Weekly                                               | backupType is Weekly. Use one of [Full,
            backup: {withParameters: [jobs]}                                 | withParameters names jobs
            restore: {withParameters: [tables]}                              | withParameters names tables
            backup: {preBackup: [{}]}                                        | exactly one of job and exec
            backup: {postBackup: [{job: SCRIPT, exec: {command: [unlock]}}]} | exactly one of job and exec
            restore: {postReady: [{exec: {command: [load], timeout: soon}}]} | The timeout soon
            """)
    void anActionSetsFirstFaultIsNamed(String spec, String words) {
        assertFault(Validation.of(actionSetWith(spec)), words);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            target: {DB_PODS}, pathPrefix: /a..b/c, retentionPolicy: retainLatestBackup |
            targets: [{name: a, DB_PODS}, {name: b, DB_PODS}] |
            target: {DB_PODS}, targets: [{name: a, DB_PODS}]  | both target and targets
            target: {DB_PODS}, pathPrefix: a/../b             | pathPrefix must not contain
            target: {DB_PODS}, pathPrefix: ./b                | pathPrefix must not contain
            target: {DB_PODS}, useKopia: true                 | useKopia needs KubeBlocks
            target: {DB_PODS}, retentionPolicy: keepAll       | must be retainLatestBackup
            pathPrefix: a                                     | Method dump needs a target
            target: {podSelector: {}}                         | podSelector that has labels
            targets: [{name: a}]                              | podSelector that has labels
            targets: [{DB_PODS}]                              | need a name of their own
            targets: [{name: a, DB_PODS}, {name: a, DB_PODS}] | need a name of their own
            target: {name: ../a, DB_PODS}                     | need a name of their own
            """)
    void aPolicysFirstFaultIsNamed(String spec, String words) {
        assertFault(Validation.of(policyWith("backupMethods: [{name: dump}], " + spec)), words);
    }

    @Test
    void twoMethodsMustNotShareAName() {
        assertFault(
                Validation.of(policyWith("target: {DB_PODS}, backupMethods: [{name: dump}, {name: dump}]")),
                "have the same name");
    }
}
