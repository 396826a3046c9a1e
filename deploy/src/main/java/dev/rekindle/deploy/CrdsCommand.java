package dev.rekindle.deploy;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Crds;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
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
                    "Adds the backup kinds. Never apply them where KubeBlocks is installed, because KubeBlocks defines them too.")
    private boolean standalone;

    @Option(names = "--cnpg", description = "Adds the Archive kind of the CloudNativePG plugin.")
    private boolean plugin;

    @Override
    public void run() {
        PrintWriter out = requireNonNull(spec).commandLine().getOut();
        List<String> crds = new ArrayList<>(Crds.own());
        if (standalone) {
            crds.addAll(Crds.standalone());
        }
        if (plugin) {
            crds.addAll(Crds.plugin());
        }
        out.print(String.join("---\n", crds));
        out.flush();
    }
}
