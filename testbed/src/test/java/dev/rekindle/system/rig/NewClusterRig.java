package dev.rekindle.system.rig;

import static dev.rekindle.system.rig.ApiRig.SCRIPT;
import static dev.rekindle.system.rig.ApiRig.VOLUME;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.testbed.Space;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The Backup of a lost Cluster named shop, and the request named back that restores it. */
public final class NewClusterRig extends OpsRig {
    public static final String BOTH_STAGES =
            "backupType: Full, restore: {prepareData: %s, postReady: [{job: %1$s}]}".formatted(SCRIPT);
    private static final String ACCOUNTS =
            "{root: '%s', kb_admin: '%s', stray: '%1$s'}".formatted(LostCluster.ENCRYPTED, LostCluster.OTHER_ENCRYPTED);

    @Override
    public void beforeEach(ExtensionContext context) {
        super.beforeEach(context);
        space.apply("""
                {apiVersion: apps.kubeblocks.io/v1, kind: ComponentDefinition, metadata: {name: '%{namespace}'}, spec: {
                  runtime: {containers: [{name: db, image: db}]}, systemAccounts: [{name: kb_admin}, {name: root, initAccount: true}],
                  roles: [{name: follower, updatePriority: 1}, {name: leader, updatePriority: 2}]}}""");
        LostCluster.giveKey(this, LostCluster.KEY);
    }

    private String part(int replicas) {
        return "componentDef: %s, serviceVersion: 15.4.0, replicas: %d, volumeClaimTemplates: [{name: data, spec: %s}]"
                .formatted(space.name(), replicas, VOLUME);
    }

    public void describedBackup(Space in, String actionSet, int replicas) {
        backup(in, "nightly", actionSet, "");
        describe(in, "nightly", replicas);
    }

    public void describe(Space in, String backup, int replicas) {
        LostCluster.describe(
                in,
                backup,
                Labels.COMPONENT_NAME + ": db",
                "terminationPolicy: Delete, topology: pair, componentSpecs: [{name: db, %s}, {name: proxy, %s}]"
                        .formatted(part(replicas), part(1)),
                "db: " + ACCOUNTS);
    }

    public void bringBack(String fields) {
        LostCluster.request(space, "back", "shop", "backupName: nightly, " + fields);
    }

    public void runCluster() {
        space.await(Kind.CLUSTER, "shop", cluster -> true);
        settle();
    }

    public List<String> secrets() {
        return space.list(Kind.SECRET).stream().map(Meta::name).toList();
    }

    public void shardedBackup(int shards) {
        Function<String, String> target =
                name -> "{name: %s, podSelector: {matchLabels: {%s: %1$s}}}".formatted(name, Labels.COMPONENT_NAME);
        backup(
                BOTH_STAGES,
                "target: null, targets: [%s, %s]".formatted(target.apply("part-xq7"), target.apply("part-b2c")));
        LostCluster.describe(
                space,
                "nightly",
                Labels.SHARDING_NAME + ": part",
                "terminationPolicy: Delete, shardings: [{name: part, shards: %d, shardingDef: %s, template: {name: part, %s}}]"
                        .formatted(shards, space.name(), part(1)),
                "part: {root: '%s'}, part-xq7: {root: '%1$s'}, part-b2c: {root: '%1$s'}"
                        .formatted(LostCluster.ENCRYPTED));
    }

    public void assertNothingExists() {
        assertThat(space.list(Kind.CLUSTER)).isEmpty();
        assertThat(restoredClaims()).isEmpty();
        assertThat(space.list(Kind.SECRET))
                .noneMatch(secret -> Meta.label(secret, Labels.OPS_UID).isPresent());
    }

    public static String cleanUp(OpsRequest request) {
        return Conditions.find(request.status().conditions(), Conditions.CLEANED_UP)
                .orElseThrow()
                .getMessage();
    }
}
