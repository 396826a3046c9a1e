package dev.rekindle.dp.plan.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.DrillPlanBuilder;
import dev.rekindle.api.drill.DrillSpec;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.dp.plan.WantedClaim;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Variables;
import dev.rekindle.kube.model.internal.RunAs;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Decides the claims of a drill's run, and what its check needs to know of the chosen Backups. */
record DrillLayout(DrillQuestions.PlanQuestion question) {
    private static final String SCRATCH_PATH = "/scratch";

    private DrillSpec spec() {
        return question.drill().getSpec();
    }

    Set<String> wantedVolumes() {
        return spec().volumeClaims().stream()
                .flatMap(claim -> volumeOf(claim).stream())
                .collect(toSet());
    }

    private static Optional<String> volumeOf(DrillSpec.Claim claim) {
        return Optional.ofNullable(claim.volumeSource())
                .or(() -> Optional.of(claim.metadata().name()).filter(name -> claim.mountPath() == null));
    }

    /** The chain's base says how the files are laid out, and so which ActionSet can start a server on them. */
    Verdict<DrillPlan> complete(DrillPlanBuilder plan, BackupChain chain) {
        Source base = chain.members().get(0);
        List<DrillSpec.Claim> claims = spec().volumeClaims().isEmpty() ? defaultClaims(base) : spec().volumeClaims();
        return Verdict.unless(objectionToDump(base, claims).or(() -> objectionToCheck(base)), chain)
                .then(this::ownerOfFiles)
                .map(owner -> plan.dump(!base.fillsVolumes())
                        .claims(claims.stream().map(this::forRestore).toList())
                        .mounts(claims.stream()
                                .collect(
                                        toMap(this::fullName, claim -> mountPath(claim, base), (one, namesake) -> one)))
                        .actionSetName(base.actionSet().map(ActionSet::name).orElse(null))
                        .variables(variables(base))
                        .runAs(owner.text())
                        .build());
    }

    private static List<DrillSpec.Claim> defaultClaims(Source base) {
        PersistentVolumeClaimSpec room = new PersistentVolumeClaimSpecBuilder()
                .withAccessModes("ReadWriteOnce")
                .withNewResources()
                .addToRequests("storage", new Quantity(Sizes.roomFor(base.backup()) + "Gi"))
                .endResources()
                .build();
        List<String> volumes =
                base.fillsVolumes() && !base.method().volumeNames().isEmpty()
                        ? base.method().volumeNames()
                        : List.of("data");
        return volumes.stream()
                .map(volume -> new DrillSpec.Claim(new DrillSpec.ClaimName(Names.fit(volume)), room, volume, null))
                .toList();
    }

    private String fullName(DrillSpec.Claim claim) {
        return question.runName() + "-" + claim.metadata().name();
    }

    private PrepareDataConfig.ClaimSpec forRestore(DrillSpec.Claim claim) {
        return new PrepareDataConfig.ClaimSpec(
                new PrepareDataConfig.ClaimMetadata(fullName(claim), null, Map.of(), Map.of(), List.of()),
                claim.volumeClaimSpec(),
                volumeOf(claim).orElse(null),
                claim.mountPath());
    }

    /** A method that takes snapshots need not say where its volumes are mounted. */
    private String mountPath(DrillSpec.Claim claim, Source base) {
        if (!base.fillsVolumes()) {
            return requireNonNullElse(claim.mountPath(), SCRATCH_PATH);
        }
        return new WantedClaim(fullName(claim), null, forRestore(claim))
                .mountPath(base.method())
                .orElse("/" + claim.metadata().name());
    }

    private static boolean has(Source source, String script) {
        return source.actionSet()
                .flatMap(actionSet -> Meta.annotation(actionSet, script))
                .isPresent();
    }

    private static Optional<Problem> objectionToDump(Source base, List<DrillSpec.Claim> claims) {
        if (base.fillsVolumes()) {
            return Optional.empty();
        }
        if (!has(base, Labels.SCRATCH_SERVER)) {
            return Optional.of(Reason.UnsupportedField.because(
                    "Backup %s is loaded into a running server, and its ActionSet has no annotation %s that could start one. Add it, or drill a method that fills volumes."
                            .formatted(base.name(), Labels.SCRATCH_SERVER)));
        }
        return Optional.of(Reason.InvalidSpec.because(
                        "Backup %s is a dump, whose scratch server takes one claim, and volumeClaims has %d. Keep one."
                                .formatted(base.name(), claims.size())))
                .filter(any -> claims.size() > 1);
    }

    /** A check that cannot run is refused before hours are spent on the restore. */
    private Optional<Problem> objectionToCheck(Source base) {
        DrillSpec.Check check = spec().check();
        if (check == null || has(base, Labels.DRILL_CHECK)) {
            return Optional.empty();
        }
        if (check.command().isEmpty()) {
            return Optional.of(Reason.UnsupportedField.because(
                    "check.query and check.integrity need the annotation %s on the ActionSet of Backup %s, which lacks it. Give check.command instead, or apply the current PostgreSQL ActionSets."
                            .formatted(Labels.DRILL_CHECK, base.name())));
        }
        return Optional.of(Reason.InvalidSpec.because(
                        "No script restores Backup %s, so there is no image for the check. Set check.image."
                                .formatted(base.name())))
                .filter(any -> check.image() == null
                        && base.fillsVolumes()
                        && base.prepareData().isEmpty());
    }

    private Verdict<RunAs> ownerOfFiles(BackupChain chain) {
        if (Meta.annotation(question.drill(), Labels.RUN_AS).isPresent()) {
            return RunAs.recordedOn(question.drill());
        }
        return chain.members().stream()
                        .flatMap(member -> member.actionSet().stream())
                        .anyMatch(RunAs::needsRoot)
                ? Verdict.go(RunAs.ROOT)
                : RunAs.recordedOn(chain.members().get(0).backup());
    }

    /** The values are in the form that the kubelet reads, in which a dollar sign is doubled. */
    private static List<Parameter> variables(Source base) {
        return base.method().env().stream()
                .filter(variable -> variable.getValue() != null && Variables.opensNothing(variable))
                .map(variable -> new Parameter(variable.getName(), variable.getValue()))
                .toList();
    }
}
