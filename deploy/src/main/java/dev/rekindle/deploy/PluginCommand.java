package dev.rekindle.deploy;

import picocli.CommandLine.Command;

@Command(
        name = "cnpg",
        description = "Runs a part of the CloudNativePG plugin for pgBackRest.",
        subcommands = {PluginOperatorCommand.class, SidecarCommand.Instance.class, SidecarCommand.RecoveryJob.class})
final class PluginCommand {}
