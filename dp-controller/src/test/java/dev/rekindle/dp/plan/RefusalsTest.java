package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.INTO_PODS;
import static dev.rekindle.dp.plan.Given.ONE_CLAIM;
import static dev.rekindle.dp.plan.Given.SCRIPT;
import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.assertWaits;
import static dev.rekindle.dp.plan.Given.template;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.ReferenceGrant;
import dev.rekindle.api.restore.RestorePlan;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefusalsTest {
    private final Given given = new Given();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            phase: Failed                              | is Failed
            phase: Deleting                            | being deleted
            backupMethod: null                         | no status.backupMethod
            backupMethod: {name: bare}                 | names no ActionSet
            target: null                               | neither status.target nor status.targets
            target: {podSelector: {strategy: All}}     | lists no selectedTargetPods
            """)
    void aBackupThatCannotBeRestored(String status, String why) {
        given.full(status);
        assertRefused(given.plan("nightly", "", ONE_CLAIM), Reason.BackupUnusable, why);
    }

    @Test
    void aRunningBackupAndAMissingActionSetAreWaitedFor() {
        given.full("phase: Running");
        given.backup("exotic", "not-installed", 0, "");
        assertWaits(given.plan("nightly", "", ONE_CLAIM), Reason.BackupNotReady, "it is Running");
        assertWaits(given.plan("exotic", "", ONE_CLAIM), Reason.ActionSetNotFound, "not-installed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            resources: {included: []}                                              | UnsupportedField       | spec.resources
            prepareDataConfig: {dataSourceRef: {volumeSource: data}}               | UnsupportedField       | dataSourceRef
            env: [{name: DP_BACKUP_BASE_PATH, value: /other}]                      | ReservedVariable       | DP_BACKUP_BASE_PATH
            env: [{name: DP_BASE_BACKUP_NAME}]                                     | ReservedVariable       | DP_BASE_BACKUP_NAME
            env: [{name: DATASAFED_BACKEND_BASE_PATH}]                             | ReservedVariable       | DATASAFED_BACKEND_BASE_PATH
            parameters: [{name: DP_TARGET_RELATIVE_PATH, value: x}]                | ReservedVariable       | DP_TARGET_RELATIVE_PATH
            restoreTime: '2026-02-30T00:00:00Z'                                    | InvalidSpec            | is not a valid date and time
            restoreTime: '2026-03-05T12:00:00Z'                                    | RestoreTimeUnreachable | holds one moment only
            readyConfig: {jobAction: {target: {podSelector: {}}}}                  | InvalidSpec            | every Pod
            prepareDataConfig: {volumeClaims: [{metadata: {name: Data}}]}          | InvalidSpec            | cannot be a claim's name
            prepareDataConfig: {volumeClaims: [{metadata: {name: a, namespace: dev}}]}        | InvalidSpec | names namespace dev
            prepareDataConfig: {volumeClaims: [{metadata: {name: a}}, {metadata: {name: a}}]} | InvalidSpec | twice
            prepareDataConfig: {volumeClaims: [{metadata: {name: a}, volumeSource: wal, volumeClaimSpec: {}}]} | InvalidSpec | has no mountPath
            prepareDataConfig: {volumeClaims: [{metadata: {name: a}, volumeClaimSpec: {volumeMode: Block}}]} | UnsupportedField | Block
            """)
    void aSpecThatCannotBeServed(String spec, Reason reason, String why) {
        given.full("");
        assertRefused(given.plan("nightly", "", spec), reason, why);
    }

    @Test
    void tooManyClaimsAreRefusedWithoutListingThem() {
        given.full("");
        assertThat(value(given.plan("nightly", "", template(0, 256, "", "null")))
                        .claims())
                .hasSize(256);
        assertRefused(given.plan("nightly", "", template(0, 257, "", "null")), Reason.LimitExceeded, "257", "256");
        assertRefused(
                given.plan("nightly", "", template(0, Integer.MAX_VALUE, "", "null")),
                Reason.LimitExceeded,
                "2147483647");
    }

    @Test
    void d15AStageThatTheActionSetLacksIsNeverASilentSuccess() {
        given.full("");
        given.backup("dump", "logical", 0, "");
        assertRefused(given.plan("dump", "", ONE_CLAIM), Reason.NothingToRestore, "no prepareData step");
        assertRefused(given.plan("nightly", "", INTO_PODS), Reason.NothingToRestore, "needs claims");
        assertRefused(given.plan("dump", "", "env: []"), Reason.NothingToRestore, "needs a readyConfig");
        assertRefused(
                given.plan("dump", "", "readyConfig: {execAction: {target: {podSelector: {matchLabels: {a: b}}}}}"),
                Reason.InvalidSpec,
                "no readyConfig.jobAction");
        assertThat(value(given.plan("nightly", "", ONE_CLAIM + ", " + INTO_PODS))
                        .warnings())
                .singleElement()
                .asString()
                .contains("readyConfig has no effect");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            jobs   | 4          |
            jobs   | 9000       | "maximum":8
            jobs   | s3cret     | "type":"integer"
            tables | a,b        |
            tables | a,s3cret!  | pattern
            fast   | true       |
            fast   | s3cret     | boolean
            other  | s3cret     | It takes: jobs, tables, fast
            """)
    void parametersAreHeldAgainstTheSchemaAndNeverQuoted(String name, String value, String why) {
        given.actionSet("Full", """
                {restore: {prepareData: %s, withParameters: [jobs, tables, fast]}, parametersSchema: {openAPIV3Schema: {properties: {
                  jobs: {type: integer, maximum: 8}, fast: {type: boolean}, tables: {type: array, items: {type: string, pattern: '^[a-z]+$'}}}}}}""".formatted(SCRIPT));
        given.full("");
        Verdict<RestorePlan> plan =
                given.plan("nightly", "", ONE_CLAIM + ", parameters: [{name: %s, value: '%s'}]".formatted(name, value));
        if (why == null) {
            assertThat(value(plan).steps()).hasSize(1);
        } else {
            assertRefused(plan, Reason.InvalidParameters, name, why);
            assertThat(plan.obstacle().orElseThrow().message()).doesNotContain(value);
        }
    }

    @Test
    void d14ConsentIsNeededAndItsAbsenceTellsNothing() {
        Backup backup = given.full("");
        ObjectKey key = ObjectKey.of(backup);
        Function<String, List<ReferenceGrant>> grant = yaml -> List.of(Json.readYaml(yaml, ReferenceGrant.class));
        String toDev =
                "{from: [{group: rekindle.dev, kind: Restore, namespace: dev}], to: [{group: dataprotection.kubeblocks.io, kind: Backup, name: nightly}]}";

        assertRefused(
                Consent.toUse(key, Optional.of(backup), List.of(), "dev"),
                Reason.ConsentMissing,
                "allow-restore-to=dev");
        assertThat(Consent.toUse(key, Optional.empty(), List.of(), "dev"))
                .isEqualTo(Consent.toUse(key, Optional.of(backup), List.of(), "dev"));
        assertThat(value(Consent.toUse(key, Optional.of(backup), grant.apply(toDev), "dev")))
                .isSameAs(backup);
        for (String unfit : List.of(
                toDev.replace("namespace: dev", "namespace: qa"),
                toDev.replace("nightly", "weekly"),
                toDev.replace("rekindle.dev", "dataprotection.kubeblocks.io"),
                toDev.replace("kind: Backup", "kind: Secret"))) {
            assertRefused(
                    Consent.toUse(key, Optional.of(backup), grant.apply(unfit), "dev"),
                    Reason.ConsentMissing,
                    "no consent");
        }
        backup.getMetadata().getAnnotations().put(Labels.ALLOW_RESTORE_TO, "qa, dev");
        assertThat(value(Consent.toUse(key, Optional.of(backup), List.of(), "dev")))
                .isSameAs(backup);
        assertRefused(Consent.toUse(key, Optional.of(backup), List.of(), "de"), Reason.ConsentMissing, "no consent");
    }
}
