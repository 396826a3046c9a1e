package dev.rekindle.dp.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.internal.Roles;
import dev.rekindle.dp.plan.internal.ScriptResults;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RolesTest {
    private static final String THREE = Given.template(0, 3, "", "null");

    private final Given given = new Given();

    private void knowsRoles(String type) {
        given.actionSet(type, "{backupType: %s, restore: {prepareData: %s}}".formatted(type, Given.SCRIPT))
                .getMetadata()
                .setAnnotations(Map.of(Labels.ROLES, "true"));
    }

    @Test
    void onlyTheLastStepHasRolesAndItsPrimaryGoesFirst() {
        knowsRoles("Continuous");
        given.full("");
        given.log();
        RestorePlan plan = Given.value(
                given.plan("log", "", "restoreTime: '%s', primaryClaim: data-db-2, %s".formatted(Given.at(30), THREE)));

        assertThat(plan.steps()).map(plan::jobsInOrder).containsExactly(List.of(0, 1, 2), List.of(2, 0, 1));
        assertThat(plan.steps()).map(step -> plan.promotionIn(step).isPresent()).containsExactly(false, true);
    }

    @Test
    void aRoleThatCannotBeKeptIsRefused() {
        given.full("");
        given.backup("each", "Full", 0, Given.perPod("db-0", "db-1", "db-2"));
        Given.assertRefused(
                given.plan("nightly", "", "primaryClaim: data-db-0, " + THREE),
                Reason.UnsupportedField,
                "ActionSet Full lacks the annotation rekindle.dev/roles");

        knowsRoles("Full");
        Given.assertRefused(
                given.plan("nightly", "", "primaryClaim: data-db-3, " + THREE),
                Reason.InvalidSpec,
                "Name one of data-db-0, data-db-1");
        Given.assertRefused(
                given.plan(
                        "each",
                        "",
                        "primaryClaim: data-db-0, " + Given.template(0, 3, "", "{dataRestorePolicy: OneToOne}")),
                Reason.InvalidSpec,
                "copies of different Pods");
    }

    @Test
    void theTimelineLiesAboveThoseOfThePolicyAloneAndAnAbsurdResultDoesNotSpread() {
        knowsRoles("Full");
        given.full("extras: [{rekindle.dev/timeline: '4'}, {rekindle.dev/timeline: soon}]");
        given.backup("foreign", "Full", 0, "extras: [{rekindle.dev/timeline: '90'}]")
                .setSpec(Json.readYaml("{backupPolicyName: other, backupMethod: Full}", Backup.Spec.class));
        RestorePlan plan = Given.value(given.plan("nightly", "", "primaryClaim: data, " + Given.ONE_CLAIM));

        assertThat(timelineAfter(plan, List.of())).isEqualTo(5);
        assertThat(timelineAfter(plan, List.of(earlier("policy", 5, 6), earlier("other", 70, 70))))
                .isEqualTo(7);
        assertThat(timelineAfter(plan, List.of(earlier("policy", 5, 2_000_000_000))))
                .isEqualTo(6);
    }

    private long timelineAfter(RestorePlan plan, List<Restore> restores) {
        return Roles.withTimeline(plan, given.backups, restores).promotion().timeline();
    }

    private static Restore earlier(String policy, int reserved, int used) {
        return Json.readYaml(
                "{status: {plan: {sourceNamespace: prod, promotion: {policyName: %s, timeline: %d}}, actions: {results: [{timeline: %d}]}}}"
                        .formatted(policy, reserved, used),
                Restore.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "done",
                "[]",
                "{}",
                "{\"stopped\": 5, \"timeline\": \"x\"}",
                "{\"forStandbys\": \"$(PASSWORD)\"}",
                "{\"stopped\": \"a\\nb\"}"
            })
    void aMessageOfAnotherFormIsNoResult(String message) {
        assertThat(ScriptResults.parse("job", message)).isEmpty();
    }
}
