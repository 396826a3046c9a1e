package dev.rekindle.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.deploy.input.InputException;
import dev.rekindle.kube.connection.internal.KubeconfigException;
import dev.rekindle.kube.model.Text;
import java.io.PrintWriter;
import java.util.Optional;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The {@code rekindle} command. */
@Command(
        name = "rekindle",
        description = "Restores databases on Kubernetes, and shows that the right data landed.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = CommandLine.ScopeType.INHERIT,
        subcommands = {
            PlanCommand.class,
            StatusCommand.class,
            BackupsCommand.class,
            ImportCommand.class,
            OperatorCommand.class,
            CrdsCommand.class,
            PluginCommand.class,
            AutoComplete.GenerateCompletion.class
        })
public final class Main {

    /** The version of the jar. */
    public static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "rekindle " + requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(unpackaged)")
            };
        }
    }

    public static CommandLine commandLine() {
        return new CommandLine(new Main()).setExecutionExceptionHandler(Main::reportUserError);
    }

    /** Prints an error that the user can mend as one message. Any other exception keeps its stack trace. */
    private static int reportUserError(Exception failure, CommandLine command, CommandLine.ParseResult parsed)
            throws Exception {
        if (!(failure instanceof StartException
                || failure instanceof KubeconfigException
                || failure instanceof InputException)) {
            throw failure;
        }
        command.getErr().println(errorLine(failure));
        return failure instanceof InputException
                ? CommandLine.ExitCode.USAGE
                : command.getCommandSpec().exitCodeOnExecutionException();
    }

    private static String errorLine(Exception failure) {
        return "rekindle: " + Text.printable(requireNonNull(failure.getMessage()));
    }

    public static void main(String[] args) throws InterruptedException {
        Optional<SidecarCommand> sidecar = SidecarCommand.parseInjectedArguments(args);
        if (sidecar.isPresent()) {
            try {
                System.exit(sidecar.orElseThrow().call());
            } catch (StartException failure) {
                System.err.println(errorLine(failure));
                System.exit(1);
            }
        }
        // The output is UTF-8 in every locale, as kubectl's is, because JSON has no other encoding.
        System.exit(commandLine()
                .setOut(new PrintWriter(System.out, true, UTF_8))
                .setErr(new PrintWriter(System.err, true, UTF_8))
                .execute(args));
    }
}
