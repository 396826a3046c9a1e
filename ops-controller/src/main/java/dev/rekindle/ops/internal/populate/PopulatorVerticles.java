package dev.rekindle.ops.internal.populate;

import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.BackupSourceStatus;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Lifecycle;
import dev.rekindle.ops.AccountKey;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/** The two controllers of the volume populator. */
public final class PopulatorVerticles {
    private PopulatorVerticles() {}

    public static List<ControllerVerticle> of(Kube kube, Optional<AccountKey> accountKey) {
        return List.of(
                new Sources(kube, new Lifecycle<>(new BackupSourceReconciler(accountKey))),
                new ClaimsWithoutSource(kube));
    }

    private static final class Sources extends ControllerVerticle {
        private final Lifecycle<BackupSource, BackupSourceStatus> lifecycle;

        Sources(Kube kube, Lifecycle<BackupSource, BackupSourceStatus> lifecycle) {
            super(kube, BackupSourceReconciler.NAME, Kind.BACKUP_SOURCE);
            this.lifecycle = lifecycle;
        }

        @Override
        protected Uni<Next> reconcile(Pass pass) {
            return lifecycle.run(pass);
        }
    }
}
