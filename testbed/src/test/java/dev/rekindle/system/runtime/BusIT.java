package dev.rekindle.system.runtime;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.system.rig.ApiRig.INTO_PODS;
import static dev.rekindle.system.rig.ApiRig.LOGICAL;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.bus.BackupQuestion;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.PlanStepBuilder;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.dispatch.DispatchVerticle;
import dev.rekindle.dp.restore.RestoreVerticle;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Transport;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.system.rig.ApiRig;
import io.fabric8.kubernetes.api.model.Pod;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Single verticles, asked over the event bus as their neighbours would ask them. */
@ExtendWith(VertxExtension.class)
class BusIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    private Transport transport;
    private Kube kube;
    private Waiter asker;

    @BeforeEach
    void deployWatches(Vertx vertx) {
        transport = new Transport(vertx, rig.shared.config(), Duration.ofSeconds(30));
        kube = Kube.assemble(
                vertx, new KubeApi(transport), Set.of(rig.space.name(), rig.other.name()), Clock.systemUTC());
        asker = new Waiter("test", new ObjectKey(rig.space.name(), "asker"));
        vertx.deployVerticle(kube.watches()).await();
    }

    @AfterEach
    void disconnect(Vertx vertx) {
        vertx.deploymentIDs().forEach(id -> vertx.undeploy(id).await());
        transport.close();
    }

    private <Q, A> A ask(Address<Q, A> address, Q question) {
        return kube.bus().ask(address, question).await().atMost(Duration.ofMinutes(1));
    }

    @Test
    void theRestoreVerticleDescribesABackupOnlyWithConsent(Vertx vertx) {
        vertx.deployVerticle(new RestoreVerticle(kube)).await();
        Backup backup = rig.backup(rig.other, "nightly", PHYSICAL, "");
        BackupQuestion question = new BackupQuestion(asker, ObjectKey.of(backup));

        assertThat(ask(Address.DESCRIBE_BACKUP, question).obstacle().map(Problem::reason))
                .contains(Reason.ConsentMissing);
        rig.consent();
        assertThat(ask(Address.DESCRIBE_BACKUP, question))
                .isEqualTo(go(new BackupContents(Meta.uid(backup), List.of("data"), false)));
    }

    private StepOrder orderFor(Pod listed) {
        Backup backup = rig.backup(LOGICAL, "");
        rig.restore("r", INTO_PODS);
        PlanStep step = PlanStepBuilder.builder()
                .name("postReady-0")
                .kind(PlanStep.Action.PostReadyJob)
                .backupName("nightly")
                .targetName("main")
                .build();
        return new StepOrder(
                asker,
                rig.space.get(Kind.RESTORE, "r"),
                step,
                new StepOrder.Sources(
                        backup, null, rig.space.get(Kind.ACTION_SET, rig.space.name() + "-nightly"), null),
                List.of(new StepOrder.Slot(
                        0, null, List.of(), new RestoreAction.TargetPod(Meta.name(listed), Meta.uid(listed)))));
    }

    @Test
    void aPodReplacedUnderTheSameNameBetweenListingAndDispatchGetsNoJob(Vertx vertx) {
        vertx.deployVerticle(new DispatchVerticle(kube, rig.images)).await();
        rig.cluster("replicas: 1", "");
        StepOrder stale = orderFor(rig.space.get(Kind.POD, "shop-db-0"));
        rig.space.delete(Kind.POD, "shop-db-0");
        rig.settle();

        assertThat(ask(Address.CREATE_JOBS, stale))
                .isInstanceOfSatisfying(
                        Verdict.Wait.class,
                        wait -> assertThat(wait.problem().message()).contains("replaced"));
        assertThat(rig.space.list(Kind.JOB)).isEmpty();

        StepOrder current = orderFor(rig.space.get(Kind.POD, "shop-db-0"));
        assertThat(ask(Address.CREATE_JOBS, current))
                .isInstanceOf(Verdict.Go.class)
                .isEqualTo(ask(Address.CREATE_JOBS, current));
        assertThat(rig.space.list(Kind.JOB)).singleElement().matches(Jobs::suspended);
    }

    @Test
    void whoeverAskedIsWokenWhenTheObjectThatItWaitsForChanges(Vertx vertx, VertxTestContext test) {
        vertx.deployVerticle(new DispatchVerticle(kube, rig.images)).await();
        rig.cluster("replicas: 1", "");
        rig.space.setStatus(Kind.COMPONENT, "shop-db", "phase: Updating");
        StepOrder order = orderFor(rig.space.get(Kind.POD, "shop-db-0"));
        assertThat(ask(Address.CREATE_JOBS, order).obstacle().map(Problem::reason))
                .contains(Reason.TargetNotObserved);
        assertThat(kube.interests().of(asker))
                .contains(Topic.object(Kind.COMPONENT, asker.key().sibling("shop-db")));

        kube.bus()
                .listen(
                        Address.wake("test"),
                        key -> test.verify(() -> assertThat(key).isEqualTo(asker.key()))
                                .completeNow())
                .await();
        rig.space.setStatus(Kind.COMPONENT, "shop-db", "phase: Running");
    }
}
