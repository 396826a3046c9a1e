package dev.rekindle.deploy;

import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.connection.internal.PodExec;
import dev.rekindle.kube.control.JobLaunch;
import dev.rekindle.kube.model.JobDiagnosis;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;

/** The idle Pod of a Job, in which import runs the commands that read a repository. Closing it deletes the Job. */
final class ReaderPod implements AutoCloseable {

    /** The listing of about a million files. */
    private static final int MAX_OUTPUT_BYTES = 128 << 20;

    private final ImportSession session;
    private final Job job;

    /** Deletes the Job if the command is interrupted. */
    private final Thread onInterrupt = new Thread(this::deleteJob);

    private Optional<Pod> pod = Optional.empty();

    ReaderPod(ImportSession session, Job wanted) {
        this.session = session;
        this.job = session.until(
                () -> session.connection().await(() -> JobLaunch.ensure(session.pass(), wanted, session.images())));
        Runtime.getRuntime().addShutdownHook(onInterrupt);
    }

    /** Runs a command, once the Pod has started. */
    PodExec.Result run(List<String> command) {
        Pod running = pod.orElseGet(() -> session.until(this::started));
        pod = Optional.of(running);
        return session.connection()
                .await(() -> session.exec()
                        .run(
                                ObjectKey.of(running),
                                running.getSpec().getContainers().get(0).getName(),
                                command,
                                MAX_OUTPUT_BYTES)
                        .ifNoItem()
                        .after(session.patience())
                        .failWith(() -> new TimeoutException(
                                "a command in Pod %s did not end within --timeout".formatted(Meta.name(running)))));
    }

    private Verdict<Pod> started() {
        Query own = Query.in(session.namespace()).labelled("batch.kubernetes.io/controller-uid", Meta.uid(job));
        List<Pod> pods = session.connection().await(() -> session.api().list(Kind.POD, own));
        Optional<Pod> newest = Pods.newest(pods);
        if (newest.isEmpty() && session.get(Kind.JOB, Meta.name(job)).isEmpty()) {
            return refuse(
                    Reason.JobVanished,
                    "Job %s was deleted before it could read the repository. Run the import again."
                            .formatted(Meta.name(job)));
        }
        if (newest.filter(Pods::ended).isPresent()) {
            return refuse(
                    Reason.JobFailed,
                    "The Pod of Job %s ended before it could read the repository.%s Its image needs a shell."
                            .formatted(Meta.name(job), Pods.failureText(newest.get())));
        }
        return newest.filter(found -> Pods.containers(found)
                        .anyMatch(container -> container
                                        .getName()
                                        .equals(found.getSpec()
                                                .getContainers()
                                                .get(0)
                                                .getName())
                                && Boolean.TRUE.equals(container.getStarted())))
                .map(Verdict::go)
                .orElseGet(() -> new Verdict.Wait<>(JobDiagnosis.of(job, pods, surroundings())));
    }

    private JobDiagnosis.Surroundings surroundings() {
        return new JobDiagnosis.Surroundings() {
            @Override
            public Optional<PersistentVolumeClaim> claim(String name) {
                return session.get(Kind.CLAIM, name);
            }

            @Override
            public boolean hasStorageClass(String name) {
                return true;
            }

            @Override
            public List<Event> warningsAbout(HasMetadata object) {
                Query about = new Query(session.namespace(), "", "type=Warning,involvedObject.uid=" + Meta.uid(object));
                return session.connection().await(() -> session.api().list(Kind.EVENT, about));
            }
        };
    }

    private void deleteJob() {
        session.connection().await(() -> session.api().delete(Kind.JOB, job));
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(onInterrupt);
        deleteJob();
    }
}
