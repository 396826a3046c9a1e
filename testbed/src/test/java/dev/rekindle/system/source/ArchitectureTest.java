package dev.rekindle.system.source;

import static com.tngtech.archunit.base.DescribedPredicate.anyElementThat;
import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.core.domain.properties.HasParameterTypes.Predicates.rawParameterTypes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.rekindle.api.dataprotection.ConnectionCredential;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.dp.backup.Rival;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.control.ExecAccess;
import dev.rekindle.kube.control.JobLaunch;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.Lifecycle;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.internal.JobTemplate;
import dev.rekindle.kube.watch.Cache;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.ops.internal.Operation;
import dev.rekindle.ops.internal.Operations;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpecBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.JobSpec;
import io.fabric8.kubernetes.api.model.batch.v1.JobSpecBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.net.Socket;
import java.time.Clock;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final String[] PURE = {
        "..rekindle.api..",
        "..kube.model..",
        "..dp.plan..",
        "..backup.plan..",
        "..dp.protection..",
        "..dp.importing..",
        "..ops.plan..",
        "..dispatch.verify..",
        "..dispatch.render..",
        "..cnpg.plan..",
        "..web.view.."
    };
    private static final JavaClasses SHIPPED = new ClassFileImporter()
            .importPackages(Stream.of("api", "kube", "dp", "dispatch", "ops", "cnpg", "web", "deploy")
                    .map(name -> "dev.rekindle." + name)
                    .toList());

    private static final DescribedPredicate<JavaClass> JOB_OR_POD = JavaClass.Predicates.belongToAnyOf(
            Job.class,
            JobBuilder.class,
            JobSpec.class,
            JobSpecBuilder.class,
            PodTemplateSpec.class,
            PodTemplateSpecBuilder.class,
            PodSpec.class,
            PodSpecBuilder.class);

    @Test
    void controllersMeetOnlyOnTheEventBus() {
        var layers = layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("api")
                .definedBy("dev.rekindle.api..")
                .layer("kube")
                .definedBy("dev.rekindle.kube..")
                .layer("deploy")
                .definedBy("dev.rekindle.deploy..")
                .whereLayer("api")
                .mayNotAccessAnyLayer()
                .whereLayer("kube")
                .mayOnlyAccessLayers("api");
        for (String controller : List.of("dp", "dispatch", "ops", "cnpg", "web")) {
            layers = layers.layer(controller)
                    .definedBy("dev.rekindle." + controller + "..")
                    .whereLayer(controller)
                    .mayOnlyAccessLayers("api", "kube");
        }
        layers.ignoreDependency(
                        JavaClass.Predicates.resideInAPackage("..web.view.."),
                        JavaClass.Predicates.belongToAnyOf(Operations.class, Operation.class))
                // The dashboard asks the planner's own catalog, so that the two cannot disagree. Both packages are
                // pure.
                .ignoreDependency(
                        JavaClass.Predicates.resideInAPackage("dev.rekindle.web.."),
                        JavaClass.Predicates.resideInAnyPackage("..dp.plan..", "..dp.protection.."))
                .check(SHIPPED);
    }

    @Test
    void onlyTheRegistryKnowsTheTypesOfOpsRequest() {
        for (String type :
                List.of("..ops.internal.scaleout..", "..ops.internal.clusterrestore..", "..ops.internal.rollback..")) {
            noClasses()
                    .that()
                    .resideOutsideOfPackage(type)
                    .and()
                    .doNotBelongToAnyOf(Operations.class)
                    .and()
                    .areNotAnnotatedWith(Deprecated.class)
                    .should()
                    .dependOnClassesThat()
                    .resideInAPackage(type)
                    .check(SHIPPED);
        }
    }

    @Test
    void onlyTheLifecycleAddsAndRemovesFinalizers() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(Lifecycle.class)
                .should()
                .callMethodWhere(
                        target(nameMatching("(add|remove)Finalizer")).and(target(owner(assignableTo(Records.class)))))
                .check(SHIPPED);
    }

    @Test
    void onlyJobRunnerCreatesReadsAndDeletesJobs() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(JobRunner.class, JobLaunch.class, Watched.class, Kind.class)
                .and()
                .resideOutsideOfPackage("..deploy..")
                .should()
                .accessField(Kind.class, "JOB")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(JobLaunch.class, ExecAccess.class)
                .check(SHIPPED);
    }

    @Test
    void reconcilersReadTheCachesOnlyAsTrimmedObjects() {
        // Rival has watches of its own, which trim nothing.
        noClasses()
                .that()
                .resideInAnyPackage("dev.rekindle.dp..", "dev.rekindle.ops..", "dev.rekindle.dispatch..")
                .and()
                .doNotBelongToAnyOf(Rival.class)
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Cache.class)
                .check(SHIPPED);
    }

    @Test
    void decisionsArePure() {
        noClasses()
                .that()
                .resideInAnyPackage(PURE)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.smallrye.mutiny..",
                        "io.vertx.core",
                        "io.vertx.core.eventbus..",
                        "..kube.control..",
                        "..kube.watch..",
                        "java.net.http..",
                        "java.nio.file..")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(KubeApi.class, Socket.class, Clock.class, Random.class)
                .orShould()
                .callMethodWhere(target(nameMatching("now|currentTimeMillis|nanoTime|randomUUID"))
                        .and(target(owner(nameMatching("java\\..*")))))
                .check(SHIPPED);
    }

    @Test
    void nothingUsesFabric8sBlockingDsl() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.fabric8.kubernetes.client.dsl..")
                .check(SHIPPED);
        noClasses()
                .should()
                .dependOnClassesThat()
                .areAssignableTo(KubernetesClient.class)
                .check(SHIPPED);
    }

    @Test
    void onlyTheCommandLineAndTheSidecarsOwnThreadsWait() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..deploy..")
                .and()
                .doNotHaveSimpleName("BlockingCalls")
                .and()
                .doNotHaveSimpleName("ProcessRunner")
                .should()
                .callMethodWhere(target(nameMatching("await|join|get"))
                        .and(target(owner(assignableTo(Uni.class)
                                .or(assignableTo(Future.class))
                                .or(assignableTo(java.util.concurrent.Future.class))))))
                .check(SHIPPED);
    }

    @Test
    void onlyJobTemplateBuildsAJobOrItsPod() {
        // Watched makes a PodSpec when it trims a Pod for the cache.
        noClasses()
                .that()
                .doNotBelongToAnyOf(JobTemplate.class, Watched.class)
                .should()
                .callConstructorWhere(target(owner(JOB_OR_POD)))
                .orShould()
                .callMethodWhere(target(nameMatching("edit|toBuilder")).and(target(owner(JOB_OR_POD))))
                .check(SHIPPED);
        // DataAccess and JobImages are the released helpers through which JobTemplate changes a Pod.
        noClasses()
                .that()
                .doNotBelongToAnyOf(JobTemplate.class, DataAccess.class, JobImages.class, Watched.class)
                .should()
                .callMethodWhere(target(nameMatching("set.*")).and(target(owner(JOB_OR_POD))))
                .orShould()
                .callMethodWhere(target(rawParameterTypes(anyElementThat(assignableTo(PodSpec.class))))
                        .and(target(owner(assignableTo(DataAccess.class).or(assignableTo(Jobs.class))))))
                .orShould()
                .callMethod(JobImages.class, "applyTo", Job.class)
                .check(SHIPPED);
        noClasses()
                .that()
                .doNotBelongToAnyOf(Jobs.class)
                .should()
                .callMethodWhere(target(nameMatching("around")).and(target(owner(assignableTo(JobTemplate.class)))))
                .check(SHIPPED);
    }

    @Test
    void onlyDispatchBuildsRestoreJobsAndOpsNeverReadsABackup() {
        noClasses()
                .that()
                .resideInAnyPackage("..dp.restore..", "..dp.plan..", "dev.rekindle.ops..")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(JobTemplate.class, JobBuilder.class)
                .check(SHIPPED);
        noClasses()
                .that()
                .resideInAPackage("dev.rekindle.ops..")
                .should()
                .dependOnClassesThat(JavaClass.Predicates.resideInAPackage("..api.dataprotection..")
                        // A Restore's spec has fields of these types too.
                        .and(DescribedPredicate.not(
                                JavaClass.Predicates.belongToAnyOf(Parameter.class, ConnectionCredential.class))))
                .check(SHIPPED);
    }
}
