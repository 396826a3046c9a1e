package dev.rekindle.system.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.Needs;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Checkout;
import dev.rekindle.testbed.cluster.Image;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/**
 * Types the commands of the guides into a shell, on real PostgreSQL and MinIO. datasafed is a stand-in, unless a
 * subclass gives the real one. Each page is saved to target/guides with the output of this run.
 */
@ResourceLock(NodeRig.STANDALONE)
@Tag("long")
@Needs(Needs.Need.KUBECTL)
class GuidesNodeIT {
    private static final String REPOSITORY = "main";
    private static final List<String> GUIDES = List.of(
            "protect-postgresql.md",
            "point-in-time.md",
            "refresh-staging.md",
            "scale-out.md",
            "stuck-restore.md",
            "rollback.md");

    /** The words that tell a reader how a step went. Names, times and passing waits differ from run to run. */
    private static final Pattern OUTCOME = Pattern.compile(
            "\\b(would run|Chosen|yes|Completed|Succeed|Failed|QuotaExceeded|ClaimExists|ClaimInUse)\\b");

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    @Test
    void aReaderWhoFollowsTheGuidesSeesWhatTheyShow() throws IOException {
        rig.space = namespace("shop");
        rig.other = namespace("rekindle");
        rig.furtherNamespaces = Set.of(namespace("staging").name());
        rig.start();
        checkTheThrowAwayClustersRepository();

        Map<String, String> images =
                Map.of("postgres:15", rig.image(Image.POSTGRES), Image.MINIO.official(), rig.image(Image.MINIO));
        try (Terminal terminal = new Terminal(rig.shared.cluster.kubeconfig(), rig.space.name(), images)) {
            for (String name : GUIDES) {
                follow(Guide.read(name), terminal);
            }
        }
    }

    private Space namespace(String name) {
        Space space = new Space(rig.shared.client, name);
        space.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}".formatted(name));
        space.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}");
        return space;
    }

    private void checkTheThrowAwayClustersRepository() {
        rig.space.apply(Rig.example("shop/repository-on-claim.yaml"));
        rig.space.await(
                Kind.BACKUP_REPO,
                REPOSITORY,
                repo -> BackupRepo.READY.equals(repo.status().phase()));
        rig.space.delete(Kind.BACKUP_REPO, REPOSITORY);
        rig.awaitGone(Kind.BACKUP_REPO, REPOSITORY);
    }

    private static void follow(Guide guide, Terminal terminal) throws IOException {
        List<Guide.Step> steps = guide.steps();
        assertThat(steps).as(guide.name()).isNotEmpty();
        List<String> outputs =
                terminal.run(steps.stream().map(Guide.Step::command).toList());
        Path saved = Files.createDirectories(Checkout.root().resolve("testbed/target/guides"));
        Files.writeString(saved.resolve(guide.name()), guide.withOutputs(outputs));

        for (int index = 0; index < steps.size(); index++) {
            assertAsShown(steps.get(index), outputs.get(index));
        }
    }

    private static void assertAsShown(Guide.Step step, String output) {
        if (step.command().contains(" psql ")) {
            assertThat(output).as(step.command()).isEqualTo(step.output());
        }
        OUTCOME.matcher(step.output())
                .results()
                .map(MatchResult::group)
                .forEach(word -> assertThat(output).as(step.command()).contains(word));
    }

    /** The BackupRepo has no namespace, so the next test's operator would take it up. */
    @AfterEach
    void removeWhatOutlivesTheNamespaces() {
        rig.stop();
        rig.other.all(Kind.POD).delete();
        if (rig.space.find(Kind.BACKUP_REPO, REPOSITORY).isPresent()) {
            rig.space.patch(Kind.BACKUP_REPO, REPOSITORY, "metadata: {finalizers: []}");
            rig.space.delete(Kind.BACKUP_REPO, REPOSITORY);
        }
    }
}
