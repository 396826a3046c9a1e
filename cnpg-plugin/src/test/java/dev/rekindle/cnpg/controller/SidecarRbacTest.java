package dev.rekindle.cnpg.controller;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.archive;
import static dev.rekindle.cnpg.Samples.cluster;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.ApiStandIn;
import dev.rekindle.cnpg.plan.SidecarAccess;
import dev.rekindle.kube.KubeApi;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SidecarRbacTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            []                                                        | db-pgbackrest | false
            [{controller: true, kind: Cluster, name: db, uid: older}] | db-pgbackrest | false
            [{controller: true, kind: Cluster, name: other, uid: x}]  | db-pgbackrest | true
            [{controller: true, kind: Deployment, name: db, uid: x}]  | db-pgbackrest | true
            []                                                        | admin         | true
            """)
    void aBindingIsTakenOverUnlessItHasAnotherOwnerOrRole(String owners, String role, boolean leftAlone) {
        PostgresCluster cluster = cluster(ARCHIVES, "");
        RoleBinding existing = Json.readYaml(
                "{metadata: {ownerReferences: %s}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %s}}"
                        .formatted(owners, role),
                RoleBinding.class);

        assertThat(SidecarRbac.servesSomethingElse(cluster, existing, SidecarAccess.binding(cluster)))
                .isEqualTo(leftAlone);
    }

    /** The API server is a stand-in for one that lets only those who may delete an object change its owners. */
    @ParameterizedTest
    @ValueSource(strings = {"", "{kind: Cluster, name: db, uid: u1, controller: true, blockOwnerDeletion: true}"})
    void anExistingRoleGetsItsRulesWhereItsOwnersCannotBeChanged(String owner) {
        List<String> written = new ArrayList<>();
        KubeApi api = ApiStandIn.answering((method, path, patch) -> {
            if (patch.path("metadata").has("ownerReferences")) {
                throw ApiStandIn.refusal(403);
            }
            written.addAll(patch.propertyNames());
            return "{metadata: {name: db-pgbackrest, namespace: prod, resourceVersion: '1', ownerReferences: [%s]}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: db-pgbackrest}}"
                    .formatted(owner);
        });

        new SidecarRbac(api, cluster(ARCHIVES, RUNNING))
                .ensure(List.of(archive("own")))
                .await()
                .indefinitely();

        assertThat(written).contains("rules", "subjects");
    }

    /** The API server is a stand-in for one that keeps the controller from granting a right that it lacks. */
    @Test
    void withTheRightsOfTheFirstReleaseTheRoleIsWrittenWithoutTheStatus() {
        List<String> created = new ArrayList<>();
        KubeApi api = ApiStandIn.answering((method, path, body) -> {
            if (method.equals("GET") || body.toString().contains("archives/status")) {
                throw ApiStandIn.refusal(method.equals("GET") ? 404 : 403);
            }
            created.add(body.path("kind").asString());
            return body.toString();
        });

        new SidecarRbac(api, cluster(ARCHIVES, ""))
                .ensure(List.of(archive("own")))
                .await()
                .indefinitely();

        assertThat(created).containsExactly("Role", "RoleBinding");
    }
}
