package dev.rekindle.deploy;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Crds;
import java.io.PrintWriter;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "crds", description = "Prints the CustomResourceDefinitions, for kubectl apply --server-side.")
final class CrdsCommand implements Runnable {
    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @Option(
            names = "--standalone",
            description =
                    "Adds the backup kinds. Never apply those where KubeBlocks is installed: it defines them too.")
    private boolean standalone;

    @Override
    public void run() {
        PrintWriter out = requireNonNull(spec).commandLine().getOut();
        out.print(String.join(
                "---\n",
                Stream.concat(Crds.own().stream(), standalone ? Crds.standalone().stream() : Stream.of())
                        .toList()));
        out.flush();
    }
}
