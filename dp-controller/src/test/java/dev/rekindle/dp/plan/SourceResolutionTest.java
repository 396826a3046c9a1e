package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.ONE_CLAIM;
import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.assertWaits;
import static dev.rekindle.dp.plan.Given.perPod;
import static dev.rekindle.dp.plan.Given.restore;
import static dev.rekindle.dp.plan.Given.template;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceResolutionTest {
    private static final String TWO_TARGETS =
            "target: null, targets: [{name: b, podSelector: {matchLabels: {shard: b, kubeblocks.io/role: secondary}}}, {name: a, podSelector: {matchLabels: {shard: a}}}]";
    private static final String ONE_TO_ONE = "{dataRestorePolicy: OneToOne}";

    private final Given given = new Given();

    private List<String> sources(String spec) {
        return value(given.plan("nightly", "", spec)).claims().stream()
                .map(claim -> claim.name() + " < " + claim.sourcePod())
                .toList();
    }

    @Test
    void aSelectorChoosesAmongTargetsAndAWrongOneListsThem() {
        given.full(TWO_TARGETS);
        assertThat(value(given.plan("nightly", "b", ONE_CLAIM)).steps().get(0).targetName())
                .isEqualTo("b");
        assertRefused(given.plan("nightly", "c", ONE_CLAIM), Reason.SourceTargetUnknown, "no target named c", "a, b");
        assertRefused(given.plan("nightly", "", ONE_CLAIM), Reason.SourceTargetAmbiguous, "sourceTargetName", "a, b");
    }

    @Test
    void withoutASelectorTheClaimsLabelsMayDecide() {
        given.full(TWO_TARGETS);
        assertThat(value(given.plan("nightly", "", template(0, 1, "shard: b", "null")))
                        .selectedTarget())
                .isEqualTo("b");
    }

    @Test
    void theOnlyEntryNeedsNoSelector() {
        given.full("target: null, targets: [{name: only}]");
        assertThat(value(given.plan("nightly", "", ONE_CLAIM)).selectedTarget()).isEqualTo("only");
    }

    @ParameterizedTest
    @CsvSource({"main, '', 0", "main, main, 0", "main, other, 1", "'', other, 1"})
    void d6ASingularTargetsOwnNameBuildsThePathWhateverWasAsked(String name, String selector, int warnings) {
        given.full("target: {name: '" + name + "'}");
        RestorePlan plan = value(given.plan("nightly", selector, ONE_CLAIM));
        assertThat(plan.steps().get(0).targetName()).isEqualTo(name);
        assertThat(plan.warnings()).hasSize(warnings);
    }

    @Test
    void d5SourcePodsGoByAbsoluteOrdinalThoughListedOutOfOrderAndWithGaps() {
        given.full(perPod("shop-db-301", "shop-db-0", "shop-db-30", "shop-db-300", "shop-db-1"));
        assertThat(sources(template(300, 2, "", ONE_TO_ONE)))
                .containsExactly("data-db-300 < shop-db-300", "data-db-301 < shop-db-301");
    }

    @Test
    void d4AnOrdinalWithNoSourcePodIsRefusedWithItsRemedy() {
        given.full(perPod("shop-db-0", "shop-db-2"));
        assertRefused(
                given.plan("nightly", "", template(0, 2, "", ONE_TO_ONE)),
                Reason.SourcePodUnresolved,
                "ordinal 1",
                "sourcePodName",
                "shop-db-0, shop-db-2");
    }

    @Test
    void twoTemplatesThatShareAnOrdinalAreToldApart() {
        given.full(perPod("shop-db-big-0", "shop-db-0", "shop-db-very-big-0"));
        assertThat(sources(template(0, 1, "", ONE_TO_ONE))).containsExactly("data-db-0 < shop-db-0");
        assertThat(sources(template(0, 1, "apps.kubeblocks.io/instance-template: big", ONE_TO_ONE)))
                .containsExactly("data-db-0 < shop-db-big-0");
    }

    @Test
    void twoPodsThatCannotBeToldApartAreRefused() {
        given.full("target: {podSelector: {strategy: All}, selectedTargetPods: [east-0, west-0]}");
        assertRefused(
                given.plan("nightly", "", template(0, 1, "", ONE_TO_ONE)), Reason.SourcePodUnresolved, "has 2 among");
    }

    @Test
    void oneToManyTakesANamedPodOnlyIfTheBackupHoldsIt() {
        given.full(perPod("shop-db-0", "shop-db-1"));
        String policy = "{dataRestorePolicy: OneToMany, sourceOfOneToMany: {targetPodName: '%s'}}";
        assertThat(sources(template(7, 2, "", policy.formatted("shop-db-1"))))
                .containsExactly("data-db-7 < shop-db-1", "data-db-8 < shop-db-1");
        assertRefused(
                given.plan("nightly", "", template(7, 1, "", policy.formatted("../other"))),
                Reason.SourcePodUnresolved,
                "no copy of Pod");
        assertRefused(
                given.plan("nightly", "", template(0, 1, "", "null")),
                Reason.SourcePodUnresolved,
                "requiredPolicyForAllPodSelection");
    }

    @Test
    void aClaimThatEveryJobMountsCannotTakeSeveralCopies() {
        given.full(perPod("shop-db-0", "shop-db-1"));
        String shared = template(0, 2, "", ONE_TO_ONE)
                .replace(
                        "prepareDataConfig: {",
                        "prepareDataConfig: {volumeClaims: [{metadata: {name: shared}, mountPath: /shared, volumeClaimSpec: {}}], ");
        assertRefused(given.plan("nightly", "", shared), Reason.SourcePodUnresolved, "shared is mounted by every Job");
    }

    @Test
    void aClaimWithoutTheTemplateLabelIsPlacedByItsName() {
        given.full(perPod("shop-db-big-0", "shop-db-0"));
        assertThat(sources(template(
                                0,
                                1,
                                "app.kubernetes.io/instance: new, apps.kubeblocks.io/component-name: db",
                                ONE_TO_ONE)
                        .replace("data-db", "data-new-db-big")))
                .containsExactly("data-new-db-big-0 < shop-db-big-0");
    }

    private Verdict<List<StepOrder.Slot>> slots(String strategy, String... podNames) {
        Backup backup = given.backup("dump", "logical", 0, perPod("shop-db-2", "shop-db-0"));
        Restore restore = restore(
                "dump",
                "",
                "readyConfig: {jobAction: {requiredPolicyForAllPodSelection: {}, target: {podSelector: {strategy: %s, matchLabels: {app: db}}}}}"
                        .formatted(strategy));
        List<Pod> pods = Stream.of(podNames)
                .map(name -> Json.readYaml(
                        "{metadata: {name: %s, uid: u, labels: {app: db}}, status: {conditions: [{type: Ready, status: 'True'}]}}"
                                .formatted(name),
                        Pod.class))
                .toList();
        return given.draft(restore)
                .then(draft -> Slots.forPods(restore, draft.plan().steps().get(0), backup, pods));
    }

    @Test
    void postReadyPodsGetTheCopyOfTheirOwnOrdinalAndNoCopyIsLeftOut() {
        assertThat(value(slots("All", "new-2", "new-0")))
                .extracting(slot -> slot.target().name(), StepOrder.Slot::sourcePod)
                .containsExactly(tuple("new-0", "shop-db-0"), tuple("new-2", "shop-db-2"));
        assertWaits(slots("All", "new-0"), Reason.TargetPodNotReady, "shop-db-2");
        assertRefused(slots("Any", "new-0", "new-2"), Reason.SourcePodUnresolved, "strategy All");
    }
}
