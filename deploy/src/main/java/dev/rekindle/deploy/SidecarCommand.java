package dev.rekindle.deploy;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.cnpg.plan.Injection;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.sidecar.Layout;
import dev.rekindle.cnpg.sidecar.PodChannel;
import dev.rekindle.cnpg.sidecar.SidecarVerticle;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Text;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The two commands that the plugin's controller injects as sidecars. They take their settings from the environment. */
@SuppressWarnings("FieldCanBeFinal") // picocli sets the fields.
abstract class SidecarCommand implements Callable<Integer> {

    @Command(name = "instance", description = "The sidecar of an instance: WAL, backups, metrics and the restore hook.")
    static final class Instance extends SidecarCommand {
        Instance() {
            super(SidecarVerticle.Place.INSTANCE);
        }
    }

    @Command(name = "restore", description = "The sidecar of a recovery Job, on CloudNativePG up to 1.30.")
    static final class RecoveryJob extends SidecarCommand {
        RecoveryJob() {
            super(SidecarVerticle.Place.RECOVERY_JOB);
        }
    }

    private final SidecarVerticle.Place place;

    @Option(names = "--plugin-path", paramLabel = "FOLDER", description = "Where the socket goes.")
    private Path sockets = Path.of(Injection.SOCKETS);

    SidecarCommand(SidecarVerticle.Place place) {
        this.place = place;
    }

    /**
     * Recognises the arguments of an injected sidecar without picocli, which would load every other command and keep it
     * in memory. The result is empty for any other arguments.
     */
    static Optional<SidecarCommand> parseInjectedArguments(String... args) {
        Matcher call = Pattern.compile("cnpg (instance|restore)(?: --plugin-path=(\\S+))?")
                .matcher(String.join(" ", args));
        if (!call.matches()) {
            return Optional.empty();
        }
        SidecarCommand command = "instance".equals(call.group(1)) ? new Instance() : new RecoveryJob();
        command.sockets = Path.of(requireNonNullElse(call.group(2), Injection.SOCKETS));
        return Optional.of(command);
    }

    @Override
    public Integer call() throws InterruptedException {
        Layout layout;
        try {
            layout = Layout.of(System.getenv(), sockets);
        } catch (PluginException unset) {
            throw new StartException(Text.describe(unset));
        }
        Vertx vertx = smallVertx();
        String deployment = ServerLifecycle.start(
                vertx,
                new SidecarVerticle(new KubeApi(new PodChannel(vertx)), layout, place),
                "in " + sockets,
                "Check that the folder can be written.");
        LoggerFactory.getLogger(SidecarCommand.class).info("Serving in {}", sockets);
        collectWhenTheHeapGrows(vertx);
        return ServerLifecycle.runUntilSignal(() -> vertx.undeploy(deployment).await());
    }

    /**
     * The serial collector grows the heap to its maximum before it collects old objects, and the sidecar shares its memory
     * limit with pgBackRest. A full collection of so small a heap takes some tens of milliseconds.
     */
    private static void collectWhenTheHeapGrows(Vertx vertx) {
        Runtime runtime = Runtime.getRuntime();
        AtomicLong afterCollection = new AtomicLong();
        vertx.setPeriodic(1000, timer -> {
            if (runtime.totalMemory() > afterCollection.get()) {
                System.gc();
                afterCollection.set(runtime.totalMemory());
            }
        });
    }

    private static Vertx smallVertx() {
        // The file cache would need a writable /tmp.
        FileSystemOptions files =
                new FileSystemOptions().setClassPathResolvingEnabled(false).setFileCachingEnabled(false);
        return Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(1)
                .setWorkerPoolSize(1)
                .setInternalBlockingPoolSize(1)
                .setFileSystemOptions(files));
    }
}
